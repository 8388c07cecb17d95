// without: plain-layout
func.func @plain_layout(%m: memref<3xi32>, %x: i32) {
  %t = memref.alloc() : memref<3x2xi32, strided<[1, 1]>>
  affine.for %i = 0 to 3 {
    affine.for %j = 1 to 2 {
      affine.store %x, %t[%i, %j] : memref<3x2xi32, strided<[1, 1]>>
    }
    %y = affine.load %t[%i, 0] : memref<3x2xi32, strided<[1, 1]>>
    affine.store %y, %m[%i] : memref<3xi32>
  }
  return
}

// -----

// without: private-temporary
func.func @private_temporary(%x: i32) -> memref<3x2xi32> {
  %t = memref.alloc() : memref<3x2xi32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 2 {
      affine.store %x, %t[%i, %j] : memref<3x2xi32>
    }
  }
  return %t : memref<3x2xi32>
}

// -----

// without: no-other-user
func.func @no_other_user(%m: memref<3xi32>, %x: i32) {
  %t = memref.alloc() : memref<3x2xi32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 2 {
      affine.store %x, %t[%i, %j] : memref<3x2xi32>
    }
  }
  %y = affine.load %t[1, 1] : memref<3x2xi32>
  affine.store %y, %m[0] : memref<3xi32>
  return
}

// -----

// without: own-row
func.func @own_row(%m: memref<3xi32>, %x: i32) {
  %t = memref.alloc() : memref<3x2xi32>
  affine.for %i = 0 to 2 {
    %z = arith.index_cast %i : index to i32
    affine.for %j = 0 to 2 {
      affine.store %z, %t[%i + 1, %j] : memref<3x2xi32>
    }
    %y = affine.load %t[%i, 0] : memref<3x2xi32>
    affine.store %y, %m[%i] : memref<3xi32>
  }
  return
}
