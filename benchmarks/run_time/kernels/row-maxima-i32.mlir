// The greatest integer of each row. LLVM vectorizes such a reduction by itself.
func.func @maxima(%m: memref<601x1499xi32>, %maxima: memref<601xi32>) {
  %least = arith.constant -2147483648 : i32
  affine.for %i = 0 to 601 {
    %greatest = affine.for %j = 0 to 1499 iter_args(%acc = %least) -> i32 {
      %x = affine.load %m[%i, %j] : memref<601x1499xi32>
      %next = arith.maxsi %acc, %x : i32
      affine.yield %next : i32
    }
    affine.store %greatest, %maxima[%i] : memref<601xi32>
  }
  return
}
