// FIRES: my-reduction-init
func.func @total(%n: index) -> index {
  %1 = affine.for %i = 0 to %n iter_args(%0 = %n) -> (index) {
    %new = arith.addi %0, %i : index
    affine.yield %new : index
  }
  return %1 : index
}

// -----

// FIRES: my-unroll-jam
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 15 {
    affine.store %x, %m[%i floordiv 5, %i mod 5] : memref<3x5xi32>
  }
  return
}

// -----

// OFFERED: my-unroll-jam
func.func @fill(%m: memref<3x5xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      affine.store %x, %m[%i, %j] : memref<3x5xi32>
    }
  }
  return
}

// -----

// FIRES: my-unroll-jam=2
func.func @row_sums(%a: memref<5x3xi32>, %sums: memref<5xi32>) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 3 {
      %x = affine.load %a[%i, %j] : memref<5x3xi32>
      %old = affine.load %sums[%i] : memref<5xi32>
      %new = arith.subi %x, %old : i32
      affine.store %new, %sums[%i] : memref<5xi32>
    }
  }
  return
}

// -----

// FIRES: my-unroll-jam=3
func.func @sum(%a: memref<8xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 8 iter_args(%old = %zero) -> (i32) {
    %x = affine.load %a[%i] : memref<8xi32>
    %new = arith.addi %old, %x : i32
    affine.yield %new : i32
  }
  return %sum : i32
}

// -----

// FORCED: my-unroll-jam=4
func.func @wide_step_would_wrap(%x: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %low = arith.constant -120 : i8
  %high = arith.constant 80 : i8
  %step = arith.constant 40 : i8
  %sum = scf.for %i = %low to %high step %step iter_args(%old = %zero) -> (i8) : i8 {
    %y = arith.xori %i, %x : i8
    %new = arith.addi %old, %y : i8
    scf.yield %new : i8
  }
  return %sum : i8
}

// -----

// FORCED: my-unroll-jam=2
func.func @diagonal_dependence(%a: memref<5x5xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j + 1] : memref<5x5xi32>
      affine.store %x, %a[%i + 1, %j] : memref<5x5xi32>
    }
  }
  return
}
