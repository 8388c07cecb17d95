// FIRES: my-compose-views
func.func @test(%m: memref<2x3x4xi8>) -> memref<4x3x2xi8, strided<[1, 4, 12]>> {
  %v = memref.transpose %m (d0, d1, d2) -> (d1, d2, d0) : memref<2x3x4xi8> to memref<3x4x2xi8, strided<[4, 1, 12]>>
  %w = memref.transpose %v (d0, d1, d2) -> (d1, d0, d2) : memref<3x4x2xi8, strided<[4, 1, 12]>> to memref<4x3x2xi8, strided<[1, 4, 12]>>
  return %w : memref<4x3x2xi8, strided<[1, 4, 12]>>
}

// -----

// FIRES: my-view-through-cast
func.func @test(%m: memref<4xi8>) -> memref<2xi8, strided<[1], offset: 1>> {
  %v = memref.cast %m : memref<4xi8> to memref<?xi8>
  %w = memref.subview %v[1] [2] [1] : memref<?xi8> to memref<2xi8, strided<[1], offset: 1>>
  return %w : memref<2xi8, strided<[1], offset: 1>>
}

// -----

// FIRES: my-reinterpret-through-view
func.func @test(%m: memref<4xi8>) -> memref<3xi8> {
  %v = memref.subview %m[1] [2] [1] : memref<4xi8> to memref<2xi8, strided<[1], offset: 1>>
  %w = memref.reinterpret_cast %v to offset: [0], sizes: [3], strides: [1] : memref<2xi8, strided<[1], offset: 1>> to memref<3xi8>
  return %w : memref<3xi8>
}

// -----

// FIRES: my-copy-from-cast
func.func @test(%m: memref<4xi8>, %t: memref<4xi8>) {
  %v = memref.cast %m : memref<4xi8> to memref<?xi8>
  memref.copy %v, %t : memref<?xi8> to memref<4xi8>
  return
}

// -----

// FIRES: my-empty-copy
func.func @test(%m: memref<2x0xi8>, %t: memref<2x?xi8>) {
  memref.copy %m, %t : memref<2x0xi8> to memref<2x?xi8>
  return
}
