// without: same-cell
func.func @same_cell(%m: memref<16xi32>, %x: i32) {
  affine.for %k = 0 to 3 {
    affine.store %x, %m[%k] : memref<16xi32>
  }
  return
}

// -----

// without: reached
func.func @reached(%x: i32, %at: index) {
  %m = memref.alloca() : memref<16xi32>
  %c16 = arith.constant 16 : index
  %inside = arith.cmpi ult, %at, %c16 : index
  affine.for %k = 0 to 3 {
    cf.assert %inside, "out of bounds"
    affine.store %x, %m[symbol(%at)] : memref<16xi32>
  }
  return
}

// -----

// without: no-other-access
func.func @no_other_access(%m: memref<16xi32>) {
  affine.for %k = 0 to 2 {
    %x = affine.load %m[%k] : memref<16xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %m[1] : memref<16xi32>
  }
  return
}
