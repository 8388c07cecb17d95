// A quantized product: 8-bit operands, 32-bit sums.
func.func @matmul(%a: memref<190x333xi8>, %b: memref<333x270xi8>, %c: memref<190x270xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 190 {
    affine.for %j = 0 to 270 {
      %sum = affine.for %k = 0 to 333 iter_args(%acc = %zero) -> i32 {
        %x = affine.load %a[%i, %k] : memref<190x333xi8>
        %y = affine.load %b[%k, %j] : memref<333x270xi8>
        %wide_x = arith.extsi %x : i8 to i32
        %wide_y = arith.extsi %y : i8 to i32
        %p = arith.muli %wide_x, %wide_y : i32
        %next = arith.addi %acc, %p : i32
        affine.yield %next : i32
      }
      affine.store %sum, %c[%i, %j] : memref<190x270xi32>
    }
  }
  return
}
