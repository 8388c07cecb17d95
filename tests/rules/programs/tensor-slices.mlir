// CHECK-LABEL: @three_slices
// CHECK-NEXT: tensor.extract_slice %x[2, 3, 3] [1, 1, 2] [1, 1, 2] : tensor<4x5x8xi8> to tensor<2xi8>
// CHECK-NEXT: return
func.func @three_slices(%x: tensor<4x5x8xi8>) -> tensor<2xi8> {
  %a = tensor.extract_slice %x[2, 1, 1] [1, 4, 4] [1, 1, 2] : tensor<4x5x8xi8> to tensor<4x4xi8>
  %b = tensor.extract_slice %a[1, 1] [3, 3] [1, 1] : tensor<4x4xi8> to tensor<3x3xi8>
  %c = tensor.extract_slice %b[1, 0] [1, 2] [1, 1] : tensor<3x3xi8> to tensor<2xi8>
  return %c : tensor<2xi8>
}

// The size is asked of one tensor, and the slice taken of another that has it.
// CHECK-LABEL: @all_of_a_result
// CHECK-NEXT: linalg.mul
// CHECK-NEXT: return
func.func @all_of_a_result(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %y, %c0 : tensor<?xi8>
  %p = linalg.mul ins(%x, %x : tensor<?xi8>, tensor<?xi8>) outs(%y : tensor<?xi8>) -> tensor<?xi8>
  %s = tensor.extract_slice %p[0] [%n] [1] : tensor<?xi8> to tensor<?xi8>
  return %s : tensor<?xi8>
}

// CHECK-LABEL: @split_and_joined
// CHECK-NEXT: return %x
func.func @split_and_joined(%x: tensor<2x6xi8>) -> tensor<2x6xi8> {
  %a = tensor.extract_slice %x[0, 0] [2, 1] [1, 1] : tensor<2x6xi8> to tensor<2x1xi8>
  %b = tensor.extract_slice %x[0, 1] [2, 2] [1, 1] : tensor<2x6xi8> to tensor<2x2xi8>
  %c = tensor.extract_slice %x[0, 3] [2, 3] [1, 1] : tensor<2x6xi8> to tensor<2x3xi8>
  %r = tensor.concat dim(1) %a, %b, %c : (tensor<2x1xi8>, tensor<2x2xi8>, tensor<2x3xi8>) -> tensor<2x6xi8>
  return %r : tensor<2x6xi8>
}

// CHECK-LABEL: @joined_and_split
// CHECK-NEXT: return %x, %y
func.func @joined_and_split(%x: tensor<?xi8>, %y: tensor<?xi8>) -> (tensor<?xi8>, tensor<?xi8>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi8>
  %m = tensor.dim %y, %c0 : tensor<?xi8>
  %r = tensor.concat dim(0) %x, %y : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  %a = tensor.extract_slice %r[0] [%n] [1] : tensor<?xi8> to tensor<?xi8>
  %b = tensor.extract_slice %r[%n] [%m] [1] : tensor<?xi8> to tensor<?xi8>
  return %a, %b : tensor<?xi8>, tensor<?xi8>
}

// CHECK-LABEL: @padded_and_cut
// CHECK-NEXT: return %x
func.func @padded_and_cut(%x: tensor<?xi8>, %v: i8, %k: index) -> tensor<?xi8> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi8>
  %p = tensor.pad %x low[1] high[%k] { ^bb0(%i: index): tensor.yield %v : i8 } : tensor<?xi8> to tensor<?xi8>
  %q = tensor.pad %p low[2] high[0] { ^bb0(%i: index): tensor.yield %v : i8 } : tensor<?xi8> to tensor<?xi8>
  %s = tensor.extract_slice %q[3] [%n] [1] : tensor<?xi8> to tensor<?xi8>
  return %s : tensor<?xi8>
}

// CHECK-LABEL: @one_row_of_a_product
// CHECK-NOT: tensor<16x16xi8>) outs
// CHECK: linalg.mul {{.*}} -> tensor<1x16xi8>
func.func @one_row_of_a_product(%x: tensor<16x16xi8>, %y: tensor<16x16xi8>) -> tensor<1x16xi8> {
  %e = tensor.empty() : tensor<16x16xi8>
  %p = linalg.mul ins(%x, %y : tensor<16x16xi8>, tensor<16x16xi8>) outs(%e : tensor<16x16xi8>) -> tensor<16x16xi8>
  %s = tensor.extract_slice %p[3, 0] [1, 16] [1, 1] : tensor<16x16xi8> to tensor<1x16xi8>
  return %s : tensor<1x16xi8>
}

// CHECK-LABEL: @padded_between_transposes
// CHECK-NEXT: tensor.pad %x low[0, 1] high[2, 0]
// CHECK-NOT: linalg.
func.func @padded_between_transposes(%x: tensor<2x3xi8>, %v: i8) -> tensor<4x4xi8> {
  %e = tensor.empty() : tensor<3x2xi8>
  %t = linalg.transpose ins(%x : tensor<2x3xi8>) outs(%e : tensor<3x2xi8>) permutation = [1, 0]
  %p = tensor.pad %t low[1, 0] high[0, 2] {
    ^bb0(%i: index, %j: index): tensor.yield %v : i8
  } : tensor<3x2xi8> to tensor<4x4xi8>
  %f = tensor.empty() : tensor<4x4xi8>
  %r = linalg.transpose ins(%p : tensor<4x4xi8>) outs(%f : tensor<4x4xi8>) permutation = [1, 0]
  return %r : tensor<4x4xi8>
}

// Each tile is computed in its place in the destination, so bufferization copies nothing.
// CHECK-LABEL: @nested_tiles
// CHECK: scf.for {{.*}} iter_args([[WHOLE:%.*]] = %y)
// CHECK: [[ROW:%.*]] = tensor.extract_slice [[WHOLE]]
// CHECK: [[TILE:%.*]] = tensor.extract_slice [[ROW]]
// CHECK: [[FILL:%.*]] = linalg.fill {{.*}} outs([[TILE]] :
// CHECK: [[NEW:%.*]] = tensor.insert_slice [[FILL]] into [[ROW]]
// CHECK: tensor.insert_slice [[NEW]] into [[WHOLE]]
func.func @nested_tiles(%y: tensor<32x8xi8>, %v: i8) -> tensor<32x8xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %r = scf.for %i = %c0 to %c32 step %c1 iter_args(%whole = %y) -> tensor<32x8xi8> {
    %row = tensor.extract_slice %whole[%i, 0] [1, 8] [1, 1] : tensor<32x8xi8> to tensor<8xi8>
    %tile = tensor.extract_slice %row[2] [4] [1] : tensor<8xi8> to tensor<4xi8>
    %f = linalg.fill ins(%v : i8) outs(%tile : tensor<4xi8>) -> tensor<4xi8>
    %a = tensor.insert_slice %f into %row[2] [4] [1] : tensor<4xi8> into tensor<8xi8>
    %b = tensor.insert_slice %a into %whole[%i, 0] [1, 8] [1, 1] : tensor<8xi8> into tensor<32x8xi8>
    scf.yield %b : tensor<32x8xi8>
  }
  return %r : tensor<32x8xi8>
}

// Nor do parts of a new tensor get buffers of their own.
// CHECK-LABEL: @halves_in_place
// CHECK: tensor.empty
// CHECK-NOT: tensor.empty
// CHECK: [[LOW:%.*]] = tensor.insert_slice
// CHECK-NEXT: tensor.extract_slice [[LOW]][8]
// CHECK-NOT: tensor.empty
func.func @halves_in_place(%x: tensor<8xi8>) -> tensor<16xi8> {
  %e = tensor.empty() : tensor<16xi8>
  %a = tensor.extract_slice %e[0] [8] [1] : tensor<16xi8> to tensor<8xi8>
  %p = linalg.mul ins(%x, %x : tensor<8xi8>, tensor<8xi8>) outs(%a : tensor<8xi8>) -> tensor<8xi8>
  %low = tensor.insert_slice %p into %e[0] [8] [1] : tensor<8xi8> into tensor<16xi8>
  %b = tensor.extract_slice %low[8] [8] [1] : tensor<16xi8> to tensor<8xi8>
  %q = linalg.add ins(%x, %x : tensor<8xi8>, tensor<8xi8>) outs(%b : tensor<8xi8>) -> tensor<8xi8>
  %r = tensor.insert_slice %q into %low[8] [8] [1] : tensor<8xi8> into tensor<16xi8>
  return %r : tensor<16xi8>
}

// A slice of the old tensor would be read after the write, which costs a copy of all of it.
// CHECK-LABEL: @read_after_write
// CHECK-NEXT: [[NEW:%.*]] = tensor.insert_slice
// CHECK-NEXT: tensor.extract_slice [[NEW]]
func.func @read_after_write(%x: tensor<2xi8>, %y: tensor<8xi8>) -> (tensor<8xi8>, tensor<2xi8>) {
  %a = tensor.insert_slice %x into %y[0] [2] [1] : tensor<2xi8> into tensor<8xi8>
  %s = tensor.extract_slice %a[4] [2] [1] : tensor<8xi8> to tensor<2xi8>
  return %a, %s : tensor<8xi8>, tensor<2xi8>
}
