// without: plain-layout
func.func @test(%m: memref<16xi8>) -> memref<0xi8, strided<[1]>> {
  %c5 = arith.constant 5 : index
  %c10 = arith.constant 10 : index
  %u = memref.reinterpret_cast %m to offset: [0], sizes: [0, 2, 3], strides: [%c10, %c5, 1]
    : memref<16xi8> to memref<0x2x3xi8, strided<[?, ?, 1]>>
  %v = memref.collapse_shape %u [[0, 1], [2]]
    : memref<0x2x3xi8, strided<[?, ?, 1]>> into memref<0x3xi8, strided<[?, 1]>>
  %w = memref.collapse_shape %v [[0, 1]] : memref<0x3xi8, strided<[?, 1]>> into memref<0xi8, strided<[1]>>
  return %w : memref<0xi8, strided<[1]>>
}
