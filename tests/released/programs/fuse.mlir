// FIRES: my-fuse-loops
func.func @both(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

// -----

// FIRES: my-fuse-recompute
func.func @reversed(%out: memref<8xindex>) {
  %t = memref.alloc() : memref<8xindex>
  affine.for %i = 0 to 8 {
    %square = arith.muli %i, %i : index
    affine.store %square, %t[%i] : memref<8xindex>
  }
  affine.for %j = 0 to 8 {
    %v = affine.load %t[7 - %j] : memref<8xindex>
    affine.store %v, %out[%j] : memref<8xindex>
  }
  memref.dealloc %t : memref<8xindex>
  return
}

// -----

// FIRES: my-fuse-recompute
func.func @stencil(%in: memref<6xi32>, %out: memref<5xi32>) {
  %t = memref.alloc() : memref<6xi32>
  affine.for %i = 0 to 6 {
    %x = affine.load %in[%i] : memref<6xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %t[%i] : memref<6xi32>
  }
  affine.for %i = 0 to 5 {
    %y = affine.load %t[%i + 1] : memref<6xi32>
    affine.store %y, %out[4 - %i] : memref<5xi32>
  }
  memref.dealloc %t : memref<6xi32>
  return
}

// -----

// FORCED: my-fuse-recompute
func.func @input_overwritten(%in: memref<4xi32>) {
  %t = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %in[%i] : memref<4xi32>
    affine.store %x, %t[%i] : memref<4xi32>
  }
  affine.for %i = 0 to 4 {
    %y = affine.load %t[3 - %i] : memref<4xi32>
    affine.store %y, %in[%i] : memref<4xi32>
  }
  memref.dealloc %t : memref<4xi32>
  return
}

// -----

// FORCED: my-fuse-loops
func.func @reads_ahead(%a: memref<5xi32>, %b: memref<5xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %a[%i] : memref<5xi32>
  }
  affine.for %i = 0 to 4 {
    %y = affine.load %a[%i + 1] : memref<5xi32>
    affine.store %y, %b[%i] : memref<5xi32>
  }
  return
}
