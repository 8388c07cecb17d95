// The bounds of affine.parallel lose operands too, and a yield keeps its attributes and location.
// FLAGS: --rules min-max

// CHECK: affine.parallel (%j, %k) = (%i, 0) to (%i + 8, min(symbol(%n), 64))
func.func @tiles(%m: memref<64x64xindex>, %n: index) {
  affine.parallel (%i) = (0) to (64) step (8) {
    affine.parallel (%j, %k) = (max(%i, 0), 0) to (min(%i + 8, 64), min(symbol(%n), 64)) {
      affine.store %j, %m[%j, %k] : memref<64x64xindex>
    }
  }
  return
}

// CHECK: affine.yield {acme.last} %i : index loc("last.c":1:2)
func.func @marked(%n: index) -> index {
  %last = affine.for %i = 0 to %n iter_args(%a = %n) -> (index) {
    affine.yield {acme.last} %i : index loc("last.c":1:2)
  }
  return %last : index
}
