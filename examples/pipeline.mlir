// Two loops and a temporary become one loop. Without --assume-noalias, explain tells why they do not.
//   eqopt opt --assume-noalias examples/pipeline.mlir
//   eqopt explain examples/pipeline.mlir
func.func @scaled_squares(%in: memref<4096xf32>, %scale: f32, %out: memref<4096xf32>) {
  %squares = memref.alloc() : memref<4096xf32>
  affine.for %i = 0 to 4096 {
    %x = affine.load %in[%i] : memref<4096xf32>
    %square = arith.mulf %x, %x : f32
    affine.store %square, %squares[%i] : memref<4096xf32>
  }
  affine.for %i = 0 to 4096 {
    %y = affine.load %squares[%i] : memref<4096xf32>
    %scaled = arith.mulf %y, %scale : f32
    affine.store %scaled, %out[%i] : memref<4096xf32>
  }
  memref.dealloc %squares : memref<4096xf32>
  return
}
