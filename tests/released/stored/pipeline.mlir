func.func @f(%in: memref<8xi32>, %bias: i32, %out: memref<8xi32>) {
  %squares = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %in[%i] : memref<8xi32>
    %square = arith.muli %x, %x : i32
    affine.store %square, %squares[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %y = affine.load %squares[%i] : memref<8xi32>
    %sum = arith.addi %y, %bias : i32
    affine.store %sum, %out[%i] : memref<8xi32>
  }
  memref.dealloc %squares : memref<8xi32>
  return
}
