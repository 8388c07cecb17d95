func.func @test(%whole: tensor<4xi32>, %part: tensor<?xi32>, %x: i32) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %part, %c0 : tensor<?xi32>
  %front = tensor.extract_slice %whole[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %filled = linalg.fill ins(%x : i32) outs(%front : tensor<3xi32>) -> tensor<3xi32>
  %padded = tensor.insert_slice %part into %filled[1] [%size] [1] : tensor<?xi32> into tensor<3xi32>
  %r = tensor.insert_slice %padded into %whole[0] [3] [1] : tensor<3xi32> into tensor<4xi32>
  return %r : tensor<4xi32>
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %x = arith.constant 9 : i32
  %whole = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %one = arith.constant dense<7> : tensor<1xi32>
  %part = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
  %r = func.call @test(%whole, %part, %x) : (tensor<4xi32>, tensor<?xi32>, i32) -> tensor<4xi32>
  %last = tensor.extract %r[%c3] : tensor<4xi32>
  vector.print %last : i32
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %inserts = transform.structured.match ops{["tensor.insert_slice"]} in %root : (!transform.any_op) -> !transform.any_op
    %first, %second = transform.split_handle %inserts : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.structured.vectorize %first : !transform.any_op
    transform.yield
  }
}
