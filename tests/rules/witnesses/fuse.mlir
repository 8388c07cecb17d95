// FLAGS: --rules fuse-loops --force fuse-loops
// GUARD: fuse-loops.same-trip-count
func.func @longer(%m: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<8xi32>
  }
  affine.for %j = 2 to 8 {
    affine.store %x, %m[%j] : memref<8xi32>
  }
  return
}

// -----

// FLAGS: --rules fuse-loops --force fuse-loops
// GUARD: fuse-loops.known-effects
func.func private @send(index)
func.func @twice() {
  affine.for %i = 0 to 2 {
    func.call @send(%i) : (index) -> ()
  }
  affine.for %j = 0 to 2 {
    func.call @send(%j) : (index) -> ()
  }
  return
}

// -----

// FLAGS: --rules fuse-loops --force fuse-loops
// GUARD: fuse-loops.no-value-flows
func.func @needs_total(%m: memref<2xi32>, %x: i32) {
  %total = affine.for %i = 0 to 2 iter_args(%a = %x) -> (i32) {
    %next = arith.addi %a, %x : i32
    affine.yield %next : i32
  }
  affine.for %j = 0 to 2 {
    affine.store %total, %m[%j] : memref<2xi32>
  }
  return
}

// -----

// FLAGS: --rules fuse-loops --force fuse-loops
// GUARD: fuse-loops.clear-path
func.func @between(%m: memref<2xi32>, %x: i32, %y: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<2xi32>
  }
  affine.store %y, %m[0] : memref<2xi32>
  affine.for %j = 0 to 2 {
    affine.store %x, %m[%j] : memref<2xi32>
  }
  return
}

// -----

// FLAGS: --rules fuse-loops --force fuse-loops --assume-noalias
// GUARD: fuse-loops.no-dependence-reversed
func.func @ahead(%a: memref<3xi32>, %b: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %a[%i] : memref<3xi32>
  }
  affine.for %j = 0 to 2 {
    %v = affine.load %a[%j + 1] : memref<3xi32>
    affine.store %v, %b[%j] : memref<2xi32>
  }
  return
}

// -----

// FLAGS: --rules fuse-recompute --force fuse-recompute
// GUARD: fuse-recompute.private-temporary
func.func @visible(%t: memref<2xi32>, %x: i32) -> i32 {
  affine.for %i = 0 to 2 {
    affine.store %x, %t[%i] : memref<2xi32>
  }
  %v = affine.load %t[0] : memref<2xi32>
  return %v : i32
}

// -----

// FLAGS: --rules fuse-recompute --force fuse-recompute
// GUARD: fuse-recompute.one-cell-per-iteration
func.func @two_writes(%seen: memref<2xi32>, %x: i32) -> i32 {
  %t = memref.alloca() : memref<2xi32>
  affine.for %i = 0 to 2 {
    affine.store %x, %t[%i] : memref<2xi32>
    affine.store %x, %seen[%i] : memref<2xi32>
  }
  %v = affine.load %t[0] : memref<2xi32>
  return %v : i32
}

// -----

// FLAGS: --rules fuse-recompute --force fuse-recompute
// GUARD: fuse-recompute.known-effects
func.func private @next() -> i32
func.func @calls() -> i32 {
  %t = memref.alloca() : memref<2xi32>
  affine.for %i = 0 to 2 {
    %x = func.call @next() : () -> i32
    affine.store %x, %t[%i] : memref<2xi32>
  }
  %v = affine.load %t[1] : memref<2xi32>
  return %v : i32
}

// -----

// FLAGS: --rules fuse-recompute --force fuse-recompute
// GUARD: fuse-recompute.every-cell-produced
func.func @beyond(%in: memref<2xi32>) -> i32 {
  %t = memref.alloca() : memref<3xi32>
  affine.for %i = 0 to 2 {
    %x = affine.load %in[%i] : memref<2xi32>
    affine.store %x, %t[%i] : memref<3xi32>
  }
  %v = affine.load %t[2] : memref<3xi32>
  return %v : i32
}

// -----

// FLAGS: --rules fuse-recompute --force fuse-recompute
// GUARD: fuse-recompute.inputs-unchanged
func.func @backup(%in: memref<2xi32>, %y: i32) -> i32 {
  %t = memref.alloca() : memref<2xi32>
  affine.for %i = 0 to 2 {
    %x = affine.load %in[%i] : memref<2xi32>
    affine.store %x, %t[%i] : memref<2xi32>
  }
  affine.store %y, %in[0] : memref<2xi32>
  %v = affine.load %t[0] : memref<2xi32>
  return %v : i32
}
