func.func @difference(%a: tensor<4x8xf32>, %b: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %at = "stablehlo.transpose"(%a) <{permutation = array<i64: 1, 0>}> : (tensor<4x8xf32>) -> tensor<8x4xf32>
  %bt = "stablehlo.transpose"(%b) <{permutation = array<i64: 1, 0>}> : (tensor<4x8xf32>) -> tensor<8x4xf32>
  %n = "stablehlo.negate"(%bt) : (tensor<8x4xf32>) -> tensor<8x4xf32>
  %s = "stablehlo.add"(%at, %n) : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<8x4xf32>
  %r = "stablehlo.transpose"(%s) <{permutation = array<i64: 1, 0>}> : (tensor<8x4xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}

func.func @project(%a: tensor<8x2xi32>, %b: tensor<2x8xi32>, %c: tensor<8x3xi32>) -> tensor<8x3xi32> {
  %p = "stablehlo.dot"(%a, %b) : (tensor<8x2xi32>, tensor<2x8xi32>) -> tensor<8x8xi32>
  %r = "stablehlo.dot"(%p, %c) : (tensor<8x8xi32>, tensor<8x3xi32>) -> tensor<8x3xi32>
  return %r : tensor<8x3xi32>
}
