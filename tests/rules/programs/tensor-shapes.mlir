// FLAGS: --cost size

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %x
func.func @there_and_back(%x: tensor<?x3xi8>, %n: index) -> tensor<?x3xi8> {
  %a = tensor.collapse_shape %x [[0, 1]] : tensor<?x3xi8> into tensor<?xi8>
  %b = tensor.expand_shape %a [[0, 1]] output_shape [%n, 3] : tensor<?xi8> into tensor<?x3xi8>
  return %b : tensor<?x3xi8>
}

// Two sizes are open, so the rows may have another length.
// CHECK-LABEL: @other_rows
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: tensor.expand_shape
func.func @other_rows(%x: tensor<?x?xi8>, %n: index, %m: index) -> tensor<?x?xi8> {
  %a = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xi8> into tensor<?xi8>
  %b = tensor.expand_shape %a [[0, 1]] output_shape [%n, %m] : tensor<?xi8> into tensor<?x?xi8>
  return %b : tensor<?x?xi8>
}

// CHECK-LABEL: @through_rank_zero
// CHECK-NEXT: tensor.expand_shape %x {{\[}}[0, 1, 2]] output_shape [1, 1, 1]
// CHECK-NEXT: return
func.func @through_rank_zero(%x: tensor<1xi8>) -> tensor<1x1x1xi8> {
  %a = tensor.collapse_shape %x [] : tensor<1xi8> into tensor<i8>
  %b = tensor.expand_shape %a [] output_shape [1, 1, 1] : tensor<i8> into tensor<1x1x1xi8>
  return %b : tensor<1x1x1xi8>
}

// CHECK-LABEL: @own_shape
// CHECK-NEXT: return %x
func.func @own_shape(%x: tensor<?x?xi8>) -> tensor<?x?xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?x?xi8>
  %m = tensor.dim %x, %c1 : tensor<?x?xi8>
  %s = tensor.from_elements %n, %m : tensor<2xindex>
  %r = tensor.reshape %x(%s) : (tensor<?x?xi8>, tensor<2xindex>) -> tensor<?x?xi8>
  return %r : tensor<?x?xi8>
}

// CHECK-LABEL: @hidden_sizes
// CHECK-NEXT: tensor.empty() : tensor<2x3xi8>
// CHECK-NEXT: linalg.mul ins(%x, %y :
// CHECK-NEXT: return
func.func @hidden_sizes(%x: tensor<2x3xi8>, %y: tensor<2x3xi8>) -> tensor<2x3xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.cast %x : tensor<2x3xi8> to tensor<?x?xi8>
  %b = tensor.cast %y : tensor<2x3xi8> to tensor<?x?xi8>
  %n = tensor.dim %a, %c0 : tensor<?x?xi8>
  %m = tensor.dim %b, %c1 : tensor<?x?xi8>
  %e = tensor.empty(%n, %m) : tensor<?x?xi8>
  %p = linalg.mul ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%e : tensor<?x?xi8>) -> tensor<?x?xi8>
  %r = tensor.cast %p : tensor<?x?xi8> to tensor<2x3xi8>
  return %r : tensor<2x3xi8>
}

// CHECK-LABEL: @size_through_a_chain
// CHECK-NEXT: return %n
func.func @size_through_a_chain(%v: i8, %n: index, %i: index) -> index {
  %c0 = arith.constant 0 : index
  %e = tensor.empty(%n) : tensor<?xi8>
  %f = linalg.fill ins(%v : i8) outs(%e : tensor<?xi8>) -> tensor<?xi8>
  %w = tensor.insert %v into %f[%i] : tensor<?xi8>
  %size = tensor.dim %w, %c0 : tensor<?xi8>
  return %size : index
}

// CHECK-LABEL: @element_through_views
// CHECK-NOT: _shape
// CHECK-NOT: _slice
// CHECK: tensor.extract %x[
func.func @element_through_views(%x: tensor<4x6xi8>) -> i8 {
  %c1 = arith.constant 1 : index
  %a = tensor.extract_slice %x[1, 0] [2, 3] [1, 2] : tensor<4x6xi8> to tensor<2x3xi8>
  %b = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %c = tensor.expand_shape %b [[0, 1]] output_shape [3, 2] : tensor<6xi8> into tensor<3x2xi8>
  %r = tensor.extract %c[%c1, %c1] : tensor<3x2xi8>
  return %r : i8
}

// CHECK-LABEL: @views_in_maps
// CHECK-NEXT: linalg.generic {{.*}} ins(%x, %z :
func.func @views_in_maps(%x: tensor<3x4xi8>, %z: tensor<4x1xi8>, %y: tensor<4xi8>) -> tensor<4xi8> {
  %a = tensor.extract_slice %x[2, 0] [1, 4] [1, 1] : tensor<3x4xi8> to tensor<4xi8>
  %b = tensor.collapse_shape %z [[0, 1]] : tensor<4x1xi8> into tensor<4xi8>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%a, %b : tensor<4xi8>, tensor<4xi8>) outs(%y : tensor<4xi8>) {
    ^bb0(%p: i8, %q: i8, %o: i8):
      %s = arith.xori %p, %q : i8
      linalg.yield %s : i8
  } -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// Neither size alone frees the product.
// CHECK-LABEL: @only_sizes
// CHECK-NOT: linalg.mul
// CHECK: return
func.func @only_sizes(%x: tensor<?x?xi8>, %y: tensor<?x?xi8>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = linalg.mul ins(%x, %x : tensor<?x?xi8>, tensor<?x?xi8>) outs(%y : tensor<?x?xi8>) -> tensor<?x?xi8>
  %n = tensor.dim %p, %c0 : tensor<?x?xi8>
  %m = tensor.dim %p, %c1 : tensor<?x?xi8>
  return %n, %m : index, index
}

// CHECK-LABEL: @repacked
// CHECK-NEXT: return %x
func.func @repacked(%x: tensor<3x2x2xi8>) -> tensor<3x2x2xi8> {
  %e = tensor.empty() : tensor<4x3xi8>
  %a = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %e
    : tensor<3x2x2xi8> -> tensor<4x3xi8>
  %b = linalg.pack %a outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %x
    : tensor<4x3xi8> -> tensor<3x2x2xi8>
  return %b : tensor<3x2x2xi8>
}
