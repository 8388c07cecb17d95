// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.all-reductions
func.func @alternate(%init: index) -> index {
  %last = affine.for %i = 0 to 2 iter_args(%a = %init) -> (index) {
    %next = arith.subi %i, %a : index
    affine.yield %next : index
  }
  return %last : index
}

// -----

// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.no-other-use
func.func @running(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 2 iter_args(%a = %zero) -> (i32) {
    vector.print %a : i32
    %next = arith.addi %a, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

// -----

// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.may-regroup
func.func @rounding(%m: memref<4xf32>) -> f32 {
  %zero = arith.constant -0.0 : f32
  %sum = affine.for %i = 0 to 4 iter_args(%a = %zero) -> (f32) {
    %v = affine.load %m[%i] : memref<4xf32>
    %next = arith.addf %a, %v : f32
    affine.yield %next : f32
  }
  return %sum : f32
}

// -----

// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.identity-init
func.func @from_init(%init: index) -> index {
  %sum = affine.for %i = 0 to 2 iter_args(%a = %init) -> (index) {
    %next = arith.addi %a, %i : index
    affine.yield %next : index
  }
  return %sum : index
}

// -----

// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.inner-bounds-invariant
func.func @triangle(%m: memref<2x2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %x, %m[%i, %j] : memref<2x2xi32>
    }
  }
  return
}

// -----

// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.known-effects
func.func @in_order() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      vector.print %j : index
    }
  }
  return
}

// -----

// FLAGS: --rules unroll-jam --force unroll-jam=2
// GUARD: unroll-jam.no-dependence-reversed
func.func @overlap(%m: memref<6xindex>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      affine.store %i, %m[%i * 2 + %j] : memref<6xindex>
    }
  }
  return
}
