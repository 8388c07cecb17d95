func.func @sizes(%t: tensor<4x?xf32>, %any: tensor<*xf32>, %n: index, %x: f32) {
  %rank = tensor.rank %any : tensor<*xf32>
  %dim = tensor.dim {note} %t, %n : tensor<4x?xf32>
  %empty = tensor.empty(%n) : tensor<?x3xf32>
  %point = tensor.empty() : tensor<f32, "an encoding">
  %splat = tensor.splat %x : tensor<2x3xf32>
  %spread = tensor.splat %x[%n, %dim] : tensor<?x3x?xf32>
  %pair = tensor.from_elements %n, %dim : tensor<2xindex>
  %none = tensor.from_elements : tensor<0xf32>
  %known = tensor.cast %t : tensor<4x?xf32> to tensor<?x5xf32>
  %ranked = tensor.cast %any : tensor<*xf32> to tensor<2xf32>
  %bits = tensor.bitcast %t : tensor<4x?xf32> to tensor<4x?xui32>
  return
}

func.func @elements(%t: tensor<4x6xf32>, %i: index, %at: tensor<5x1xi32>) {
  %x = tensor.extract %t[%i, %i] : tensor<4x6xf32>
  %u = tensor.insert %x into %t[%i, %i] : tensor<4x6xf32>
  %rows = tensor.gather %t[%at] gather_dims([0]) : (tensor<4x6xf32>, tensor<5x1xi32>) -> tensor<5x1x6xf32>
  %columns = tensor.gather %t[%at] gather_dims([1]) unique : (tensor<4x6xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  %back = tensor.scatter %columns into %u[%at] scatter_dims([1]) unique
      : (tensor<5x4xf32>, tensor<4x6xf32>, tensor<5x1xi32>) -> tensor<4x6xf32>
  return
}

func.func @slices(%t: tensor<4x6xf32>, %i: index, %x: f32) {
  %row = tensor.extract_slice %t[3, 1] [1, 3] [1, 2] : tensor<4x6xf32> to tensor<3xf32>
  %part = tensor.extract_slice %t[%i, 0] [%i, 2] [1, %i] : tensor<4x6xf32> to tensor<?x2xf32>
  %u = tensor.insert_slice %row into %t[1, %i] [3, 1] [1, 1] : tensor<3xf32> into tensor<4x6xf32>
  %tall = tensor.concat dim(0) %t, %u : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  %wide = tensor.concat dim(1) %t, %part : (tensor<4x6xf32>, tensor<?x2xf32>) -> tensor<?x8xf32>
  %padded = tensor.pad %t nofold low[1, %i] high[2, 0] {
  ^bb0(%r: index, %c: index):
    tensor.yield %x : f32
  } {note} : tensor<4x6xf32> to tensor<7x?xf32>
  %made = tensor.generate %i {
  ^bb0(%r: index, %c: index):
    %sum = arith.addi %r, %c : index
    tensor.yield %sum : index
  } : tensor<?x2xindex>
  return
}

func.func @shapes(%t: tensor<4x6xf32>, %d: tensor<?xf32>, %one: tensor<1x1xf32>, %shape: tensor<3xi32>, %n: index) {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  %point = tensor.collapse_shape %one [] : tensor<1x1xf32> into tensor<f32>
  %cube = tensor.expand_shape %t [[0], [1, 2]] output_shape [4, 2, 3] : tensor<4x6xf32> into tensor<4x2x3xf32>
  %pairs = tensor.expand_shape %d [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %other = tensor.reshape %t(%shape) : (tensor<4x6xf32>, tensor<3xi32>) -> tensor<2x2x6xf32>
  return
}

func.func @shared_outputs(%t: tensor<4x6xf32>, %row: tensor<6xf32>) -> tensor<4x6xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> (tensor<4x6xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %out[%i, 0] [1, 6] [1, 1] : tensor<6xf32> into tensor<4x6xf32>
    }
  }
  return %r : tensor<4x6xf32>
}
