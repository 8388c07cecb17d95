// A linear layer with a low-rank correction, a bias and a ReLU, as a front end emits it: one op for each step.
//   eqopt opt --fast-math examples/model.mlir
func.func @model(%x: tensor<64x512xf32>, %w: tensor<384x512xf32>, %down: tensor<512x8xf32>, %up: tensor<8x384xf32>,
                 %bias: tensor<384xf32>) -> tensor<64x384xf32> {
  %zero = arith.constant 0.0 : f32
  %weights = tensor.empty() : tensor<512x384xf32>
  %outputs = tensor.empty() : tensor<64x384xf32>
  %no_weights = linalg.fill ins(%zero : f32) outs(%weights : tensor<512x384xf32>) -> tensor<512x384xf32>
  %no_outputs = linalg.fill ins(%zero : f32) outs(%outputs : tensor<64x384xf32>) -> tensor<64x384xf32>
  %wt = linalg.transpose ins(%w : tensor<384x512xf32>) outs(%weights : tensor<512x384xf32>) permutation = [1, 0]
  %base = linalg.matmul ins(%x, %wt : tensor<64x512xf32>, tensor<512x384xf32>)
                        outs(%no_outputs : tensor<64x384xf32>) -> tensor<64x384xf32>
  %delta = linalg.matmul ins(%down, %up : tensor<512x8xf32>, tensor<8x384xf32>)
                         outs(%no_weights : tensor<512x384xf32>) -> tensor<512x384xf32>
  %correction = linalg.matmul ins(%x, %delta : tensor<64x512xf32>, tensor<512x384xf32>)
                              outs(%no_outputs : tensor<64x384xf32>) -> tensor<64x384xf32>
  %sum = linalg.add ins(%base, %correction : tensor<64x384xf32>, tensor<64x384xf32>)
                    outs(%outputs : tensor<64x384xf32>) -> tensor<64x384xf32>
  %biases = linalg.broadcast ins(%bias : tensor<384xf32>) outs(%outputs : tensor<64x384xf32>) dimensions = [0]
  %biased = linalg.add ins(%sum, %biases : tensor<64x384xf32>, tensor<64x384xf32>)
                       outs(%outputs : tensor<64x384xf32>) -> tensor<64x384xf32>
  %result = linalg.max ins(%biased, %no_outputs : tensor<64x384xf32>, tensor<64x384xf32>)
                       outs(%outputs : tensor<64x384xf32>) -> tensor<64x384xf32>
  return %result : tensor<64x384xf32>
}
