// without: same-base
func.func @test(%m: memref<8xi8>) -> i8 {
  %c2 = arith.constant 2 : index
  %v = memref.view %m[%c2][] : memref<8xi8> to memref<4xi8>
  %w = memref.reinterpret_cast %v to offset: [0], sizes: [3], strides: [1] : memref<4xi8> to memref<3xi8>
  %x = memref.load %w[%c2] : memref<3xi8>
  return %x : i8
}
