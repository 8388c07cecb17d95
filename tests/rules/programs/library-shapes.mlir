// FLAGS: --cost size

// CHECK-LABEL: @sizes
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4
// CHECK-NEXT: return %[[FOUR]], %k
func.func @sizes(%n: index, %k: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = memref.alloca(%n, %k) : memref<?x4x?xi8>
  %static = memref.dim %m, %c1 : memref<?x4x?xi8>
  %dynamic = memref.dim %m, %c2 : memref<?x4x?xi8>
  return %static, %dynamic : index, index
}

// CHECK-LABEL: @views_cancel
// CHECK-NEXT: memref.load %m[%i]
func.func @views_cancel(%m: memref<6xi32>, %i: index) -> i32 {
  %rows = memref.expand_shape %m [[0, 1]] output_shape [2, 3] : memref<6xi32> into memref<2x3xi32>
  %flat = memref.collapse_shape %rows [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %all = memref.subview %flat[0] [6] [1] : memref<6xi32> to memref<6xi32>
  %r = memref.load %all[%i] : memref<6xi32>
  return %r : i32
}

// CHECK-LABEL: @digits_of_a_negative_number
// CHECK-DAG: %[[HIGH:.*]] = arith.constant -2
// CHECK-DAG: %[[MIDDLE:.*]] = arith.constant 1
// CHECK-DAG: %[[LOW:.*]] = arith.constant 3
// CHECK: return %[[HIGH]], %[[MIDDLE]], %[[LOW]]
func.func @digits_of_a_negative_number() -> (index, index, index) {
  %x = arith.constant -22 : index
  %r:3 = affine.delinearize_index %x into (3, 5) : index, index, index
  return %r#0, %r#1, %r#2 : index, index, index
}

// CHECK-LABEL: @nested_divisions
// CHECK: floordiv 12
func.func @nested_divisions(%x: index) -> index {
  %third = affine.apply affine_map<(d) -> (d floordiv 3)>(%x)
  %r = affine.apply affine_map<(d) -> (d floordiv 4)>(%third)
  return %r : index
}

// CHECK-LABEL: @split_and_joined
// CHECK-NEXT: return %x
func.func @split_and_joined(%x: index, %m: index, %n: index) -> index {
  %p:3 = affine.delinearize_index %x into (%m, 4, %n) : index, index, index
  %r = affine.linearize_index [%p#0, %p#1, %p#2] by (4, %n) : index
  return %r : index
}

// CHECK-LABEL: @joined_and_split
// CHECK-NEXT: return %x, %y
func.func @joined_and_split(%x: index, %y: index, %n: index) -> (index, index) {
  %w = affine.linearize_index disjoint [%x, %y] by (%n) : index
  %p:2 = affine.delinearize_index %w into (%n) : index, index
  return %p#0, %p#1 : index, index
}
