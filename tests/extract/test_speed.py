"""What the `speed` cost model chooses, and what it leaves alone."""

from pathlib import Path

import pytest

from eqopt import InputError, Options, Source, optimize
from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.program import Assumptions, Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.terms.trips import mean_trips
from eqopt.extract.costs.machine import BUILT_IN, read_machine
from eqopt.extract.costs.speed import speed_model
from support.optimizing import census, module, optimized

MATRIX = "memref<1000x1000xf64>"


def encoded(text, noalias=True):
    callees = Callees(module(text))
    program = Program(callees, Assumptions(noalias=noalias))
    (function,) = callees.functions.values()
    encode(program, function, Needs())
    return program, program.bodies[function]


def cycles(text, noalias=True, settings=""):
    program, body = encoded(text, noalias)
    return speed_model(Source("cost.toml", f"format = 1\n{settings}"))(program).code([body])


def applied(text, **options):
    return optimize(text, Options(assume_noalias=True, **options)).applied


def nest(body, rows=1000, columns=1000):
    return f"""func.func @f(%a: {MATRIX}, %b: {MATRIX}, %n: index) {{
      affine.for %i = 0 to {rows} {{ affine.for %j = 0 to {columns} {{ {body} }} }}
      return
    }}"""


def add(source, target, other=None):
    """b[target] = b[other] + a[source]"""
    return f"""%x = affine.load %a[{source}] : {MATRIX}
      %y = affine.load %b[{other or target}] : {MATRIX}
      %z = arith.addf %x, %y : f64
      affine.store %z, %b[{target}] : {MATRIX}"""


def total(op, type_, flags=""):
    return f"""func.func @f(%m: memref<4096x{type_}>, %start: {type_}) -> {type_} {{
      %r = affine.for %i = 0 to 4096 iter_args(%acc = %start) -> {type_} {{
        %x = affine.load %m[%i] : memref<4096x{type_}>
        %next = arith.{op} %acc, %x {flags} : {type_}
        affine.yield %next : {type_}
      }}
      return %r : {type_}
    }}"""


ALONG_ROWS = nest(add("%i, %j", "%i, %j"))
ROW_SUMS = nest(add("%i, %j", "%i, 0"))


def test_a_walk_down_columns_is_dearer():
    assert cycles(nest(add("%j, %i", "%j, %i"))) > 1.5 * cycles(ALONG_ROWS)


def test_a_chain_through_a_cell_sets_the_pace():
    assert cycles(ROW_SUMS, settings='[ops]\n"arith.addf".latency = 50') == pytest.approx(50e6, rel=0.05)


def test_a_chain_from_one_cell_to_the_next_sets_the_pace():
    slow = '[ops]\n"arith.addf".latency = 50'
    assert cycles(nest(add("%i, %j", "%i, %j + 1", "%i, %j")), settings=slow) > 50e6
    assert cycles(nest(add("%i, %j", "%i, %j", "%i, %j + 1")), settings=slow) < 5e6


def test_a_cell_that_may_be_aliased_stays_in_memory():
    assert cycles(ROW_SUMS, noalias=False) > 2 * cycles(ROW_SUMS)


def test_integer_sums_are_vectorized_and_float_sums_are_not():
    assert cycles(total("addf", "f32")) > 5 * cycles(total("addi", "i32"))


def test_data_that_fits_a_cache_is_fetched_once():
    def stalls(text):
        return cycles(text) - cycles(text, settings="caches = []")

    assert stalls(ALONG_ROWS) > 100 * stalls(nest(add("0, %j", "0, %j"))) > 0


@pytest.mark.parametrize("bound", ["1000", "999", "%n", "affine_map<(d) -> (d)>(%i)"])
@pytest.mark.parametrize("rule", ["unroll-partly=4", "peel-last", "peel-first"])
def test_the_pieces_of_a_loop_add_up_to_its_trips(bound, rule):
    def runs(term):
        inside = sum(runs(kid) for kid in term.kids if kid.sort in ("Stmt", "Seq"))
        return inside * mean_trips(term.kids[1], 256) if term.kind == "For" else inside + (term.head == "store")

    def stores(text):
        return runs(encoded(text)[1])

    text = nest(add("%i, %j", "%i, %j"), columns=bound)
    assert stores(optimized(text, f"--rules none --force {rule}")) == pytest.approx(stores(text), rel=0.02)


@pytest.mark.parametrize(
    "text", [ALONG_ROWS, nest(add("%i, %j", "%i, %j"), 3, 5), nest(add("%i, %j", "%i, %j"), "%n", "%n")]
)
def test_a_good_nest_is_left_alone(text):
    assert not applied(text)


def test_a_walk_down_columns_is_interchanged():
    assert applied(nest(add("%j, %i", "%j, %i"))) == {"interchange-rectangle": 1}


def test_row_sums_are_jammed_by_too_few_for_a_gather():
    assert census(optimized(ROW_SUMS, "--assume-noalias"))["carried"] == 3


def test_slow_gathers_make_only_a_reduction_across_rows_dearer():
    def extra(subscripts):
        text = f"""func.func @f(%a: memref<500x500xi32>, %start: i32) -> i32 {{
          %most = affine.for %i = 0 to 500 iter_args(%so_far = %start) -> i32 {{
            %x = affine.load %a[{subscripts}] : memref<500x500xi32>
            %next = arith.maxsi %so_far, %x : i32
            affine.yield %next : i32
          }}
          return %most : i32
        }}"""
        return cycles(text, settings="[compiler]\nstrided_gather = 2") - cycles(text)

    assert extra("%i, 0") > 900 and extra("0, %i") == 0


def test_row_sums_are_jammed_wider_where_the_compiler_makes_no_gather(tmp_path):
    costs = tmp_path / "avx2.toml"
    costs.write_text("format = 1\n[compiler]\ngather = 0\n[memory]\nrestart = 0")
    assert census(optimized(ROW_SUMS, f"--assume-noalias --cost {costs}"))["carried"] >= 4


def test_a_float_sum_is_split_where_that_is_allowed_and_the_compiler_would_not(tmp_path):
    split, strict, loose = (
        {"reduction-init", "unroll-jam"},
        total("addf", "f32"),
        total("addf", "f32", "fastmath<reassoc>"),
    )
    (tmp_path / "plain.toml").write_text("format = 1\n[compiler]\nfloat_reductions = false")
    assert split <= set(applied(strict, fast_math=True))
    assert split <= set(applied(loose, cost=tmp_path / "plain.toml"))
    assert split <= set(applied(total("addf", "vector<8xf32>", "fastmath<reassoc>")))
    assert not applied(strict) and not applied(loose) and not applied(total("addi", "i32"))


def test_the_last_tile_is_peeled():
    text = """func.func @f(%m: memref<?xf32>, %n: index, %x: f32) {
      affine.for %t = 0 to %n step 16 {
        affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t)[n] -> (t + 16, n)>(%t)[%n] {
          affine.store %x, %m[%i] : memref<?xf32>
        }
      }
      return
    }"""
    assert {"peel-last", "affine-min"} <= set(applied(text))


def test_loops_over_one_large_buffer_are_fused():
    loop = f"affine.for %i = 0 to 1000 {{ affine.for %j = 0 to 1000 {{ {add('%i, %j', '%i, %j')} }} }}"
    text = f"func.func @f(%a: {MATRIX}, %b: {MATRIX}) {{ {loop} {loop} return }}"
    assert census(optimized(text, "--assume-noalias"))["loops"] == 2


def test_absurd_sizes_have_a_finite_price():
    huge = f"memref<{'x'.join([str(1 << 62)] * 20)}xf64>"
    heads = " ".join(f"affine.for %i{k} = 0 to {1 << 62} {{" for k in range(20))
    store = f"affine.store %x, %m[{', '.join(f'%i{k}' for k in range(20))}] : {huge}"
    assert 0 < cycles(f"func.func @f(%m: {huge}, %x: f64) {{ {heads} {store} {'}' * 20} return }}") < float("inf")


def test_a_cost_file_changes_the_choice(tmp_path):
    (tmp_path / "timid.toml").write_bytes(b"\xef\xbb\xbfformat = 1\r\n[loops]\r\nmargin = 100 # \xc3\xa9\r\n")
    assert "unroll-jam" in applied(ROW_SUMS)
    assert "unroll-jam" not in applied(ROW_SUMS, cost=tmp_path / "timid.toml")


def test_the_built_in_file_is_a_valid_cost_file():
    assert read_machine(Source("speed.toml", BUILT_IN.read_text())) == read_machine(None)


def test_an_op_takes_its_own_entry_then_its_dialects():
    machine = read_machine(Source("c.toml", 'format = 1\n[ops]\n"my.*".latency = 7\n"my.op" = { latency = 9 }'))
    assert [machine.timing(name).latency for name in ("my.op", "my.other", "your.op")] == [9, 7, 1]
    assert machine.timing("arith.shli") < machine.timing("arith.muli") < machine.timing("arith.divui")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("", "1:1", "needs `format = 1`"),
        ("# format = 1\nformat = 2", "2:1", "needs `format = 1`"),
        ("format = 1\n[core\n", "2:6", "not TOML"),
        ("format = 1\nx = [", "2:1", "not TOML"),
        ("format = 1\n[cores]", "2:2", "did you mean `core`?"),
        ("format = 1\ncore = 3", "2:1", "a table is needed"),
        ("format = 1\n[core]\n  issue_width = 0", "3:3", "`issue_width` must be a number from 1"),
        ("format = 1\n[loops]\nmargin = nan", "3:1", "`margin` must be a number"),
        ("format = 1\n[loops]\nmargin = true", "3:1", "`margin` must be a number"),
        ("format = 1\n[compiler]\nfloat_reductions = 1", "3:1", "true or false"),
        ("format = 1\n[caches]\nbytes = 1", "2:2", "under `[[caches]]`"),
        ("format = 1\n[[caches]]\nbytes = 9\nmiss = 1\n[[caches]]\nbytes = 9\nmiss = -1", "7:1", "`miss` must be"),
        ("format = 1\n[[caches]]\nbytes = 9", "2:3", "needs `miss`"),
        ("format = 1\n[units]\nload = 0", "3:1", "`load` must be"),
        ("format = 1\n[ops]\narith.muli = { latency = 2 }", "3:1", "in quotes"),
        ('format = 1\n[ops]\n"arith.muli" = { unit = "fpu" }', "3:18", "`unit` must be one of"),
        ('format = 1\n[ops]\n"arith.muli" = { latncy = 2 }', "3:18", "did you mean `latency`?"),
    ],
)
def test_a_bad_cost_file_gets_a_located_error(text, place, message):
    with pytest.raises(InputError) as caught:
        speed_model(Source("cost.toml", text))
    assert str(caught.value).startswith(f"cost.toml:{place}: error: ")
    assert message in caught.value.message


def test_the_manual_shows_a_valid_file_and_names_every_key():
    page = (Path(__file__).parents[2] / "docs" / "cost-models.md").read_text()
    assert read_machine(Source("example.toml", page.split("```toml\n")[1].split("```")[0])).vector_bytes == 16
    assert [key for key in vars(read_machine(None)) if f"`{key}`" not in page] == ["caches", "is_target"]
