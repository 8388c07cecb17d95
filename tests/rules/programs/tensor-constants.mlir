// CHECK-LABEL: @moved
// CHECK-NEXT: arith.constant dense<{{\[}}[9, 9, 9], [5, 3, 6], [2, 4, 6]]>
// CHECK-NEXT: return
func.func @moved() -> tensor<3x3xi8> {
  %nine = arith.constant 9 : i8
  %c = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %e = tensor.empty() : tensor<3x2xi8>
  %t = linalg.transpose ins(%c : tensor<2x3xi8>) outs(%e : tensor<3x2xi8>) permutation = [1, 0]
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<3x2xi8> into tensor<6xi8>
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xi8> into tensor<2x3xi8>
  %last = tensor.extract_slice %rows[1, 0] [1, 3] [1, 1] : tensor<2x3xi8> to tensor<1x3xi8>
  %even = arith.constant dense<[[2, 4, 6]]> : tensor<1x3xi8>
  %both = tensor.concat dim(0) %last, %even : (tensor<1x3xi8>, tensor<1x3xi8>) -> tensor<2x3xi8>
  %r = tensor.pad %both low[1, 0] high[0, 0] {
    ^bb0(%i: index, %j: index): tensor.yield %nine : i8
  } : tensor<2x3xi8> to tensor<3x3xi8>
  return %r : tensor<3x3xi8>
}

// CHECK-LABEL: @written
// CHECK-NEXT: arith.constant dense<{{\[}}[1, 7, 0, 8], [9, 2, 0, 0]]>
// CHECK-NEXT: return
func.func @written() -> tensor<2x4xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %zeros = tensor.splat %c0 : tensor<2x2xindex>
  %counts = tensor.generate {
    ^bb0(%i: index, %j: index):
      %k = arith.addi %j, %c1 : index
      tensor.yield %k : index
  } : tensor<2x2xindex>
  %both = tensor.concat dim(1) %counts, %zeros : (tensor<2x2xindex>, tensor<2x2xindex>) -> tensor<2x4xindex>
  %part = tensor.from_elements %c7, %c8 : tensor<2xindex>
  %a = tensor.insert_slice %part into %both[0, 1] [1, 2] [1, 2] : tensor<2xindex> into tensor<2x4xindex>
  %b = tensor.insert %c9 into %a[%c1, %c0] : tensor<2x4xindex>
  return %b : tensor<2x4xindex>
}

// CHECK-LABEL: @product
// CHECK-NEXT: arith.constant dense<{{\[}}[7, 10], [15, 22]]>
// CHECK-NEXT: return
func.func @product() -> tensor<2x2xi32> {
  %zero = arith.constant 0 : i32
  %c = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %e = tensor.empty() : tensor<2x2xi32>
  %f = linalg.fill ins(%zero : i32) outs(%e : tensor<2x2xi32>) -> tensor<2x2xi32>
  %r = linalg.matmul ins(%c, %c : tensor<2x2xi32>, tensor<2x2xi32>) outs(%f : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CHECK-LABEL: @divided_by_zero
// CHECK: linalg.div
func.func @divided_by_zero(%go: i1) -> tensor<2xi8> {
  %c = arith.constant dense<[1, 0]> : tensor<2xi8>
  %r = scf.if %go -> tensor<2xi8> {
    %q = linalg.div ins(%c, %c : tensor<2xi8>, tensor<2xi8>) outs(%c : tensor<2xi8>) -> tensor<2xi8>
    scf.yield %q : tensor<2xi8>
  } else {
    scf.yield %c : tensor<2xi8>
  }
  return %r : tensor<2xi8>
}

// A large constant is not made of a small one.
// CHECK-LABEL: @repeated
// CHECK: linalg.broadcast
func.func @repeated() -> tensor<200x2xi8> {
  %c = arith.constant dense<[1, 2]> : tensor<2xi8>
  %e = tensor.empty() : tensor<200x2xi8>
  %r = linalg.broadcast ins(%c : tensor<2xi8>) outs(%e : tensor<200x2xi8>) dimensions = [0]
  return %r : tensor<200x2xi8>
}

// CHECK-LABEL: @one_fill
// CHECK-NEXT: tensor.empty() : tensor<9xi8>
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: return
func.func @one_fill(%v: i8) -> tensor<9xi8> {
  %e = tensor.empty() : tensor<2x3xi8>
  %f = linalg.fill ins(%v : i8) outs(%e : tensor<2x3xi8>) -> tensor<2x3xi8>
  %c = tensor.collapse_shape %f [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %r = tensor.pad %c low[1] high[2] { ^bb0(%i: index): tensor.yield %v : i8 } : tensor<6xi8> to tensor<9xi8>
  return %r : tensor<9xi8>
}
