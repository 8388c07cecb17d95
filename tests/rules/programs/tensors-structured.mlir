// Fusion, names, and scalar rules inside bodies.

#same = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#line = affine_map<(i) -> (i)>

// CHECK-LABEL: @transposes_cancel
// CHECK-NEXT: return %x
func.func @transposes_cancel(%x: tensor<2x3x4xi32>) -> tensor<2x3x4xi32> {
  %e = tensor.empty() : tensor<3x4x2xi32>
  %f = tensor.empty() : tensor<2x3x4xi32>
  %t = linalg.transpose ins(%x : tensor<2x3x4xi32>) outs(%e : tensor<3x4x2xi32>) permutation = [1, 2, 0]
  %r = linalg.transpose ins(%t : tensor<3x4x2xi32>) outs(%f : tensor<2x3x4xi32>) permutation = [2, 0, 1]
  return %r : tensor<2x3x4xi32>
}

// CHECK-LABEL: @transposes_compose
// CHECK: linalg.transpose ins(%x : {{.*}} permutation = [2, 0, 1]
// CHECK-NEXT: return
func.func @transposes_compose(%x: tensor<2x3x4xi32>) -> tensor<4x2x3xi32> {
  %e = tensor.empty() : tensor<3x4x2xi32>
  %f = tensor.empty() : tensor<4x2x3xi32>
  %t = linalg.transpose ins(%x : tensor<2x3x4xi32>) outs(%e : tensor<3x4x2xi32>) permutation = [1, 2, 0]
  %r = linalg.transpose ins(%t : tensor<3x4x2xi32>) outs(%f : tensor<4x2x3xi32>) permutation = [1, 2, 0]
  return %r : tensor<4x2x3xi32>
}

// CHECK-LABEL: @into_a_reduction
// CHECK-NEXT: linalg.generic {{.*}}"reduction"{{.*}} ins(%x, %v : tensor<?x?xf32>, tensor<?xf32>) outs(%s
// CHECK: arith.subf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NOT: linalg.generic
func.func @into_a_reduction(%x: tensor<?x?xf32>, %v: tensor<?xf32>, %s: tensor<?xf32>) -> tensor<?xf32> {
  %b = linalg.broadcast ins(%v : tensor<?xf32>) outs(%x : tensor<?x?xf32>) dimensions = [1]
  %d = linalg.sub ins(%x, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  %q = linalg.mul ins(%d, %d : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = linalg.reduce { arith.addf } ins(%q : tensor<?x?xf32>) outs(%s : tensor<?xf32>) dimensions = [1]
  return %r : tensor<?xf32>
}

// The exponential would run once for each column.
// CHECK-LABEL: @not_recomputed
// CHECK: linalg.exp
// CHECK: linalg.generic
func.func @not_recomputed(%x: tensor<8x32xf32>, %v: tensor<8xf32>) -> tensor<8x32xf32> {
  %e = linalg.exp ins(%v : tensor<8xf32>) outs(%v : tensor<8xf32>) -> tensor<8xf32>
  %b = linalg.broadcast ins(%e : tensor<8xf32>) outs(%x : tensor<8x32xf32>) dimensions = [1]
  %r = linalg.mul ins(%x, %b : tensor<8x32xf32>, tensor<8x32xf32>) outs(%x : tensor<8x32xf32>) -> tensor<8x32xf32>
  return %r : tensor<8x32xf32>
}

// CHECK-LABEL: @product_keeps_its_name
// CHECK: linalg.transpose
// CHECK: linalg.matmul
func.func @product_keeps_its_name(%a: tensor<3x2xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %e = tensor.empty() : tensor<2x3xf32>
  %t = linalg.transpose ins(%a : tensor<3x2xf32>) outs(%e : tensor<2x3xf32>) permutation = [1, 0]
  %r = linalg.matmul ins(%t, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// The producer's index is the consumer's other loop.
// CHECK-LABEL: @index_follows_the_map
// CHECK: linalg.index 1
// CHECK-NOT: linalg.transpose
func.func @index_follows_the_map(%e: tensor<2x3xindex>, %f: tensor<3x2xindex>) -> tensor<3x2xindex> {
  %p = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%e : tensor<2x3xindex>) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<2x3xindex>
  %r = linalg.transpose ins(%p : tensor<2x3xindex>) outs(%f : tensor<3x2xindex>) permutation = [1, 0]
  return %r : tensor<3x2xindex>
}

// CHECK-LABEL: @fill_goes_into_the_body
// CHECK-NOT: linalg.fill
// CHECK: arith.shli
func.func @fill_goes_into_the_body(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c8 = arith.constant 8 : i32
  %f = linalg.fill ins(%c8 : i32) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  %r = linalg.mul ins(%x, %f : tensor<4xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// The product of two arguments moves out. The quotient may not, since the loop may be empty.
// CHECK-LABEL: @body_on_memrefs
// CHECK: arith.muli %a, %b
// CHECK: linalg.generic
// CHECK: arith.divsi %a, %b
// CHECK-NOT: arith.ori
func.func @body_on_memrefs(%m: memref<?xi32>, %a: i32, %b: i32) {
  %c0 = arith.constant 0 : i32
  linalg.generic {indexing_maps = [#line], iterator_types = ["parallel"]} outs(%m : memref<?xi32>) {
  ^bb0(%o: i32):
    %p = arith.muli %a, %b : i32
    %q = arith.divsi %a, %b : i32
    %s = arith.ori %o, %c0 : i32
    %t = arith.xori %s, %p : i32
    %u = arith.subi %t, %q : i32
    linalg.yield %u : i32
  }
  return
}

// CHECK-LABEL: @two_results
// CHECK: %r:2 = linalg.generic
// CHECK-NOT: arith.muli
// CHECK-NOT: linalg.generic
func.func @two_results(%x: tensor<2x3xi32>, %s: tensor<2xi32>, %t: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %c1 = arith.constant 1 : i32
  %r:2 = linalg.generic {indexing_maps = [#same, #rows, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%s, %t : tensor<2xi32>, tensor<2xi32>) {
  ^bb0(%a: i32, %low: i32, %high: i32):
    %b = arith.muli %a, %c1 : i32
    %l = arith.minsi %low, %b : i32
    %h = arith.maxsi %high, %b : i32
    linalg.yield %l, %h : i32, i32
  } -> (tensor<2xi32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

// Were the read to sink to its use, the tensor would have to be copied.
// CHECK-LABEL: @order_is_kept
// CHECK: tensor.extract
// CHECK-NEXT: tensor.insert
func.func @order_is_kept(%t: tensor<4xi32>, %v: i32, %i: index, %j: index) -> (tensor<4xi32>, i32) {
  %old = tensor.extract %t[%i] : tensor<4xi32>
  %u = tensor.insert %v into %t[%j] : tensor<4xi32>
  return %u, %old : tensor<4xi32>, i32
}

// CHECK-LABEL: @attribute_is_kept
// CHECK: linalg.copy {tiled}
func.func @attribute_is_kept(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.copy {tiled} ins(%x : tensor<4xi32>) outs(%y : tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
