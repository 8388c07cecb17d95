// FLAGS: --cost size

// CHECK-LABEL: @transposed_twice
// CHECK-NEXT: memref.transpose %m (d0, d1, d2) -> (d2, d1, d0)
// CHECK-NEXT: return
func.func @transposed_twice(%m: memref<2x3x4xi8>) -> memref<4x3x2xi8, strided<[1, 4, 12]>> {
  %v = memref.transpose %m (i, j, k) -> (j, k, i) : memref<2x3x4xi8> to memref<3x4x2xi8, strided<[4, 1, 12]>>
  %w = memref.transpose %v (i, j, k) -> (j, i, k)
    : memref<3x4x2xi8, strided<[4, 1, 12]>> to memref<4x3x2xi8, strided<[1, 4, 12]>>
  return %w : memref<4x3x2xi8, strided<[1, 4, 12]>>
}

// CHECK-LABEL: @collapsed_twice
// CHECK-NEXT: memref.collapse_shape %m {{\[}}[0, 1, 2], [3]]
// CHECK-NEXT: return
func.func @collapsed_twice(%m: memref<?x3x2x2xi8>) -> memref<?x2xi8> {
  %v = memref.collapse_shape %m [[0], [1, 2], [3]] : memref<?x3x2x2xi8> into memref<?x6x2xi8>
  %w = memref.collapse_shape %v [[0, 1], [2]] : memref<?x6x2xi8> into memref<?x2xi8>
  return %w : memref<?x2xi8>
}

// The size of a subview that drops an axis is still its own.
// CHECK-LABEL: @size_of_a_row
// CHECK-NEXT: return %n
func.func @size_of_a_row(%m: memref<4x8xi8>, %i: index, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %v = memref.subview %m[%i, 0] [1, %n] [1, 1] : memref<4x8xi8> to memref<?xi8, strided<[1], offset: ?>>
  %size = memref.dim %v, %c0 : memref<?xi8, strided<[1], offset: ?>>
  return %size : index
}

// Without the cast the strides are known, and MLIR would want them in the subview's type.
// CHECK-LABEL: @hidden_stride
// CHECK-NEXT: memref.cast
func.func @hidden_stride(%m: memref<4x4xi8>) -> memref<2x2xi8, strided<[?, 1]>> {
  %v = memref.cast %m : memref<4x4xi8> to memref<4x?xi8>
  %w = memref.subview %v[0, 0] [2, 2] [1, 1] : memref<4x?xi8> to memref<2x2xi8, strided<[?, 1]>>
  return %w : memref<2x2xi8, strided<[?, 1]>>
}

// A memref.view moves the base, from which a reinterpret_cast counts.
// CHECK-LABEL: @moved_base
// CHECK: memref.view
func.func @moved_base(%m: memref<8xi8>, %shift: index) -> memref<2xi8> {
  %v = memref.view %m[%shift][] : memref<8xi8> to memref<4xi8>
  %w = memref.reinterpret_cast %v to offset: [0], sizes: [2], strides: [1] : memref<4xi8> to memref<2xi8>
  return %w : memref<2xi8>
}

// CHECK-LABEL: @marked_copy
// CHECK-NEXT: memref.copy %m, %t {mark}
func.func @marked_copy(%m: memref<4xi8>, %t: memref<4xi8>) {
  %v = memref.cast %m : memref<4xi8> to memref<?xi8>
  %w = memref.cast %t : memref<4xi8> to memref<*xi8>
  memref.copy %v, %w {mark} : memref<?xi8> to memref<*xi8>
  return
}

// CHECK-LABEL: @only_freed
// CHECK-NEXT: return
func.func @only_freed() {
  %m = memref.alloc() : memref<2xi8>
  %v = memref.cast %m : memref<2xi8> to memref<*xi8>
  memref.dealloc %v : memref<*xi8>
  return
}
