// FIRES: my-forward-store
func.func @aliased(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32) -> i32 {
  memref.store %x, %a[] : memref<i32>
  memref.store %y, %b[] : memref<i32>
  %v = memref.load %a[] : memref<i32>
  return %v : i32
}

// -----

// FIRES: my-dead-store
func.func @aliased(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32) -> i32 {
  memref.store %x, %a[] : memref<i32>
  %v = memref.load %b[] : memref<i32>
  memref.store %y, %a[] : memref<i32>
  return %v : i32
}

// -----

// FIRES: my-constant-load
memref.global "private" constant @table : memref<2x2xi8> = dense<[[1, 2], [3, 4]]>
func.func @f() -> i8 {
  %m = memref.get_global @table : memref<2x2xi8>
  %x = affine.load %m[1, 0] : memref<2x2xi8>
  return %x : i8
}

// -----

// FIRES: my-dead-buffer
func.func @local() {
  affine.for %i = 0 to 2 {
    %a = memref.alloca() : memref<index>
    affine.store %i, %a[] : memref<index>
  }
  return
}

// -----

// FIRES: my-hoist-load
func.func @invariant_load(%m: memref<64xi32>) {
  affine.for %i = 1 to 64 {
    %x = affine.load %m[0] : memref<64xi32>
    affine.store %x, %m[%i] : memref<64xi32>
  }
  return
}

// -----

// FIRES: my-carry-cell
func.func @doubling(%a: memref<i32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %a[] : memref<i32>
    %twice = arith.addi %v, %v : i32
    affine.store %twice, %a[] : memref<i32>
  }
  return
}
