// FLAGS: --rules distribute --force distribute
// GUARD: distribute.no-value-flows
func.func @swap(%m: memref<2x2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    %old = affine.load %m[%i, 0] : memref<2x2xi32>
    affine.store %x, %m[%i, 0] : memref<2x2xi32>
    affine.store %old, %m[%i, 1] : memref<2x2xi32>
  }
  return
}

// -----

// FLAGS: --rules distribute --force distribute
// GUARD: distribute.known-effects
func.func private @show(memref<2xi32>)
func.func @progress(%m: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<2xi32>
    func.call @show(%m) : (memref<2xi32>) -> ()
  }
  return
}

// -----

// FLAGS: --rules distribute --force distribute
// GUARD: distribute.no-dependence-reversed
func.func @overlap(%m: memref<3xi32>, %x: i32, %y: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<3xi32>
    affine.store %y, %m[%i + 1] : memref<3xi32>
  }
  return
}
