"""Scripts of MLIR's transform dialect."""

ANY = "!transform.any_op"
BUFFERIZE = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
    "--bufferization-lower-deallocations", "--convert-bufferization-to-memref", "--scf-forall-to-for",
    "--convert-linalg-to-loops", "--memref-expand",
]  # fmt: skip


def transformed(llvm, text, *steps, then=()):
    """Each step is the name of some ops, and a line of script in which `%op` stands for them."""
    lines = []
    for k, (name, line) in enumerate(steps):
        kind = f'!transform.op<"{name}">' if "pack" in name else ANY
        lines.append(f'%op{k} = transform.structured.match ops{{["{name}"]}} in %root : ({ANY}) -> {kind}')
        lines.append(line.replace("%op", f"%op{k}").replace("%r", f"%r{k}").replace("ANY", ANY))
    script = "\n".join([f"transform.named_sequence @__transform_main(%root: {ANY}) {{", *lines, "transform.yield }"])
    whole = f"{text}\nmodule attributes {{transform.with_named_sequence}} {{\n{script}\n}}"
    return llvm.opt(
        llvm.opt(whole, "--transform-interpreter").rpartition("module attributes {transform")[0] + "}", *then
    )
