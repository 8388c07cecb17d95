// FIRES: my-known-size
func.func @test(%n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloca(%n) : memref<4x?xi8>
  %a = memref.dim %m, %c0 : memref<4x?xi8>
  %b = memref.dim %m, %c1 : memref<4x?xi8>
  return %a, %b : index, index
}

// -----

// FIRES: my-known-rank
func.func @test(%m: memref<4x2xi8>) -> index {
  %r = memref.rank %m : memref<4x2xi8>
  return %r : index
}

// -----

// FIRES: my-whole-view
func.func @test(%m: memref<4xi8>, %i: index) -> i8 {
  %v = memref.subview %m[0] [4] [1] : memref<4xi8> to memref<4xi8>
  %x = memref.load %v[%i] : memref<4xi8>
  return %x : i8
}

// -----

// FIRES: my-view-and-back
func.func @test(%m: memref<4xi8>, %i: index) -> i8 {
  %v = memref.cast %m : memref<4xi8> to memref<?xi8>
  %w = memref.cast %v : memref<?xi8> to memref<4xi8>
  %x = memref.load %w[%i] : memref<4xi8>
  return %x : i8
}

// -----

// FIRES: my-load-through-cast
func.func @test(%m: memref<4xi8>, %i: index) -> i8 {
  %v = memref.cast %m : memref<4xi8> to memref<?xi8>
  %x = memref.load %v[%i] : memref<?xi8>
  return %x : i8
}

// -----

// FIRES: my-indexing-to-affine
func.func @test(%x: index, %y: index) -> (index, index, index, index) {
  %a:3 = affine.delinearize_index %x into (2, 3, 5) : index, index, index
  %b = affine.linearize_index [%x, %y] by (7) : index
  return %a#0, %a#1, %a#2, %b : index, index, index, index
}

// -----

// FIRES: my-join-of-split
func.func @test(%x: index, %n: index) -> index {
  %p:2 = affine.delinearize_index %x into (%n) : index, index
  %r = affine.linearize_index [%p#0, %p#1] by (%n) : index
  return %r : index
}

// -----

// FIRES: my-split-of-join
func.func @join_and_split(%p: i1, %q: i1) -> (index, index) {
  %i = arith.index_castui %p : i1 to index
  %j = arith.index_castui %q : i1 to index
  %n = affine.linearize_index disjoint [%i, %j] by (2, 4) : index
  %a, %b = affine.delinearize_index %n into (2, 4) : index, index
  return %a, %b : index, index
}
