// FLAGS: --rules memory

// CHECK-LABEL: @loads_and_stores
// CHECK-NEXT: %first = memref.load %m[%i]
// CHECK-NEXT: arith.addi %first, %first
// CHECK-NEXT: memref.store %sum, %m[%i]
// CHECK-NEXT: return %sum
func.func @loads_and_stores(%m: memref<8xi32>, %i: index, %v: i32) -> i32 {
  %first = memref.load %m[%i] : memref<8xi32>
  %second = memref.load %m[%i] : memref<8xi32>
  memref.store %v, %m[%i] : memref<8xi32>
  %sum = arith.addi %first, %second : i32
  memref.store %sum, %m[%i] : memref<8xi32>
  %back = memref.load %m[%i] : memref<8xi32>
  return %back : i32
}

// CHECK-LABEL: @dead_buffer
// CHECK-NEXT: return
func.func @dead_buffer(%v: i32, %m: memref<8xi32>) {
  %t = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    affine.store %v, %t[%i] : memref<8xi32>
  }
  memref.copy %m, %t : memref<8xi32> to memref<8xi32>
  memref.dealloc %t : memref<8xi32>
  return
}

// CHECK-LABEL: @invariant_load
// CHECK-NEXT: affine.load %m[0]
// CHECK-NEXT: affine.for
func.func @invariant_load(%m: memref<64xi32>) {
  affine.for %i = 1 to 64 {
    %x = affine.load %m[0] : memref<64xi32>
    affine.store %x, %m[%i] : memref<64xi32>
  }
  return
}

// CHECK-LABEL: @loop_may_be_empty
// CHECK-NEXT: affine.for
func.func @loop_may_be_empty(%m: memref<?xi32>, %n: index) {
  affine.for %i = 1 to %n {
    %x = affine.load %m[0] : memref<?xi32>
    affine.store %x, %m[%i] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @carried_cell
// CHECK-NEXT: affine.load %m[0]
// CHECK-NEXT: affine.for {{.*}} iter_args
// CHECK-NEXT: affine.load %m[%i]
// CHECK-NEXT: arith.muli
// CHECK-NEXT: affine.yield
// CHECK-NEXT: }
// CHECK-NEXT: affine.store
func.func @carried_cell(%m: memref<64xi32>) {
  affine.for %i = 1 to 64 {
    %old = affine.load %m[0] : memref<64xi32>
    %x = affine.load %m[%i] : memref<64xi32>
    %new = arith.muli %old, %x : i32
    affine.store %new, %m[0] : memref<64xi32>
  }
  return
}
