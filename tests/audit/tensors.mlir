// Each function is run on small numbers. `given` lists its dynamic sizes and index arguments, in order.

func.func @empty_and_dim(%a: tensor<?x3xi32>, %n: index) -> (index, index, index) attributes {given = [2, 4]} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %e = tensor.empty(%n) : tensor<2x?xi8>
  %x = tensor.dim %a, %c0 : tensor<?x3xi32>
  %y = tensor.dim %e, %c1 : tensor<2x?xi8>
  %r = tensor.rank %a : tensor<?x3xi32>
  return %x, %y, %r : index, index, index
}
func.func @constants() -> (tensor<2x2xf32>, tensor<3xi1>, tensor<2x3xi16>, tensor<2x2xi32>, tensor<4xf64>) {
  %a = arith.constant dense<[[1.5, -0.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<true> : tensor<3xi1>
  %c = arith.constant sparse<[[1, 2], [0, 1]], [-5, 7]> : tensor<2x3xi16>
  %d = arith.constant sparse<1, 9> : tensor<2x2xi32>
  %e = arith.constant sparse<[[0], [3]], 2.5> : tensor<4xf64>
  return %a, %b, %c, %d, %e : tensor<2x2xf32>, tensor<3xi1>, tensor<2x3xi16>, tensor<2x2xi32>, tensor<4xf64>
}
func.func @from_elements(%x: i32, %y: i32, %i: index) -> (tensor<2x2xi32>, i32) attributes {given = [1]} {
  %c0 = arith.constant 0 : index
  %t = tensor.from_elements %x, %y, %y, %y : tensor<2x2xi32>
  %e = tensor.extract %t[%i, %c0] : tensor<2x2xi32>
  return %t, %e : tensor<2x2xi32>, i32
}
func.func @splat(%x: f32, %n: index) -> tensor<?x2xf32> attributes {given = [3]} {
  %t = tensor.splat %x[%n] : tensor<?x2xf32>
  return %t : tensor<?x2xf32>
}
func.func @insert(%a: tensor<?x3xi32>, %x: i32, %y: i32, %i: index) -> (tensor<?x3xi32>, tensor<?x3xi32>)
    attributes {given = [3, 2]} {
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %s = tensor.insert %y into %a[%c2, %c2] : tensor<?x3xi32>
  %t = tensor.insert %x into %s[%i, %i] : tensor<?x3xi32>
  %u = tensor.insert %y into %t[%c0, %c2] : tensor<?x3xi32>
  return %s, %u : tensor<?x3xi32>, tensor<?x3xi32>
}
func.func @generate(%n: index) -> tensor<2x?xindex> attributes {given = [3]} {
  %t = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %p = arith.muli %i, %n : index
    %s = arith.subi %p, %j : index
    %q = arith.divsi %s, %n : index
    %r = arith.addi %q, %s : index
    tensor.yield %r : index
  } : tensor<2x?xindex>
  return %t : tensor<2x?xindex>
}
func.func @casts(%a: tensor<?x3xf32>) -> tensor<2x?xf32> attributes {given = [2]} {
  %u = tensor.cast %a : tensor<?x3xf32> to tensor<*xf32>
  %t = tensor.cast %u : tensor<*xf32> to tensor<2x?xf32>
  return %t : tensor<2x?xf32>
}
func.func @elementwise(%a: tensor<?x2xi32>, %b: tensor<?x2xi32>, %f: tensor<?x2xf32>)
    -> (tensor<?x2xi32>, tensor<?x2xi32>, tensor<?x2xf32>) attributes {given = [3, 3, 3]} {
  %less = arith.cmpi slt, %a, %b : tensor<?x2xi32>
  %pick = arith.select %less, %a, %b : tensor<?x2xi1>, tensor<?x2xi32>
  %low, %high = arith.mului_extended %a, %pick : tensor<?x2xi32>
  %g = arith.sitofp %low : tensor<?x2xi32> to tensor<?x2xf32>
  %h = math.absf %g : tensor<?x2xf32>
  %r = arith.subf %h, %f : tensor<?x2xf32>
  return %pick, %high, %r : tensor<?x2xi32>, tensor<?x2xi32>, tensor<?x2xf32>
}
func.func @choice_of_shapes(%a: tensor<?xi32>, %b: tensor<?xi32>, %n: index) -> (tensor<?xi32>, tensor<?xi32>)
    attributes {given = [2, 3, 1]} {
  %c0 = arith.constant 0 : index
  %zero = arith.cmpi eq, %n, %c0 : index
  %twice = arith.addi %a, %a : tensor<?xi32>
  %s = arith.select %zero, %a, %twice : tensor<?xi32>
  %t = scf.if %zero -> tensor<?xi32> { scf.yield %b : tensor<?xi32> } else { scf.yield %a : tensor<?xi32> }
  return %s, %t : tensor<?xi32>, tensor<?xi32>
}
func.func @extract_slices(%a: tensor<?x4x5xi32>, %o: index, %n: index, %s: index)
    -> (tensor<?x2xi32>, tensor<1x?xi32>, tensor<i32>) attributes {given = [6, 1, 2, 3]} {
  %x = tensor.extract_slice %a[%o, 2, 1] [%n, 1, 2] [%s, 1, 2] : tensor<?x4x5xi32> to tensor<?x2xi32>
  %y = tensor.extract_slice %a[0, %o, %o] [1, 1, %n] [1, 1, 1] : tensor<?x4x5xi32> to tensor<1x?xi32>
  %z = tensor.extract_slice %a[%s, %n, %o] [1, 1, 1] [1, 1, 1] : tensor<?x4x5xi32> to tensor<i32>
  return %x, %y, %z : tensor<?x2xi32>, tensor<1x?xi32>, tensor<i32>
}
func.func @insert_slices(%a: tensor<?x5xi32>, %p: tensor<?x2xi32>, %q: tensor<?xi32>, %o: index, %n: index, %s: index)
    -> tensor<?x5xi32> attributes {given = [6, 2, 2, 1, 2, 3]} {
  %x = tensor.insert_slice %p into %a[%o, 1] [%n, 2] [%s, 2] : tensor<?x2xi32> into tensor<?x5xi32>
  %y = tensor.insert_slice %q into %x[%o, %s] [1, %n] [1, 1] : tensor<?xi32> into tensor<?x5xi32>
  return %y : tensor<?x5xi32>
}
func.func @reshapes(%a: tensor<?x3x?xi32>, %n: index) -> (tensor<?x?xi32>, tensor<?x?x2xi32>)
    attributes {given = [2, 2, 3]} {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %a, %c0 : tensor<?x3x?xi32>
  %flat = tensor.collapse_shape %a [[0], [1, 2]] : tensor<?x3x?xi32> into tensor<?x?xi32>
  %t = tensor.expand_shape %flat [[0], [1, 2]] output_shape [%rows, %n, 2] : tensor<?x?xi32> into tensor<?x?x2xi32>
  return %flat, %t : tensor<?x?xi32>, tensor<?x?x2xi32>
}
func.func @unit_reshapes(%a: tensor<1x1xi32>, %b: tensor<2x1x3xi32>) -> (tensor<1x1x1xi32>, tensor<6xi32>) {
  %s = tensor.collapse_shape %a [] : tensor<1x1xi32> into tensor<i32>
  %t = tensor.expand_shape %s [] output_shape [1, 1, 1] : tensor<i32> into tensor<1x1x1xi32>
  %u = tensor.collapse_shape %b [[0, 1, 2]] : tensor<2x1x3xi32> into tensor<6xi32>
  return %t, %u : tensor<1x1x1xi32>, tensor<6xi32>
}
func.func @reshape(%a: tensor<2x?xi32>, %m: index, %n: index) -> tensor<?x?xi32> attributes {given = [6, 4, 3]} {
  %x = arith.index_cast %m : index to i32
  %y = arith.index_cast %n : index to i32
  %shape = tensor.from_elements %x, %y : tensor<2xi32>
  %t = tensor.reshape %a(%shape) : (tensor<2x?xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  return %t : tensor<?x?xi32>
}
func.func @concat(%a: tensor<2x?xi32>, %b: tensor<2x1xi32>, %c: tensor<2x?xi32>) -> tensor<2x?xi32>
    attributes {given = [2, 3]} {
  %t = tensor.concat dim(1) %a, %b, %c : (tensor<2x?xi32>, tensor<2x1xi32>, tensor<2x?xi32>) -> tensor<2x?xi32>
  return %t : tensor<2x?xi32>
}
func.func @pads(%a: tensor<?x2xindex>, %n: index) -> (tensor<?x5xindex>, tensor<?x3xindex>) attributes {given = [2, 1]} {
  %s = tensor.pad %a low[%n, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %n : index
  } : tensor<?x2xindex> to tensor<?x5xindex>
  %t = tensor.pad %a low[2, 0] high[%n, 1] {
  ^bb0(%i: index, %j: index):
    %x = arith.subi %i, %j : index
    tensor.yield %x : index
  } : tensor<?x2xindex> to tensor<?x3xindex>
  return %s, %t : tensor<?x5xindex>, tensor<?x3xindex>
}

func.func @generic_with_index(%a: tensor<?x?xi32>, %k: i32, %o: tensor<?x?xi32>, %p: tensor<?x?xi32>)
    -> (tensor<?x?xi32>, tensor<?x?xi32>) attributes {given = [2, 3, 3, 2, 2, 3]} {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (j, i)>,
                       affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %k : tensor<?x?xi32>, i32) outs(%o, %p : tensor<?x?xi32>, tensor<?x?xi32>) {
  ^bb0(%x: i32, %s: i32, %old: i32, %unread: i32):
    %j = linalg.index 1 : index
    %w = arith.index_cast %j : index to i32
    %m = arith.muli %x, %w : i32
    %n = arith.subi %old, %s : i32
    linalg.yield %n, %m : i32, i32
  } -> (tensor<?x?xi32>, tensor<?x?xi32>)
  return %r#0, %r#1 : tensor<?x?xi32>, tensor<?x?xi32>
}
// Each iteration scales the accumulator, so any other order gives another result.
func.func @order_of_iterations(%a: tensor<?x2x3xi32>, %o: tensor<2xi32>) -> tensor<2xi32> attributes {given = [3]} {
  %three = arith.constant 3 : i32
  %r = linalg.generic {indexing_maps = [affine_map<(k, i, l) -> (k, i, l)>, affine_map<(k, i, l) -> (i)>],
      iterator_types = ["reduction", "parallel", "reduction"]} ins(%a : tensor<?x2x3xi32>) outs(%o : tensor<2xi32>) {
  ^bb0(%x: i32, %acc: i32):
    %m = arith.muli %acc, %three : i32
    %s = arith.addi %m, %x : i32
    linalg.yield %s : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}
func.func @odd_maps(%a: tensor<2xi32>, %b: tensor<4xi32>, %o: tensor<4x4xi32>, %p: tensor<9xi32>)
    -> (tensor<4x4xi32>, tensor<9xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i, i)>,
                       affine_map<(i) -> (2 * i + 1)>], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<2xi32>, tensor<4xi32>) outs(%o, %p : tensor<4x4xi32>, tensor<9xi32>) {
  ^bb0(%x: i32, %y: i32, %u: i32, %v: i32):
    %s = arith.addi %x, %u : i32
    %t = arith.addi %y, %v : i32
    linalg.yield %s, %t : i32, i32
  } -> (tensor<4x4xi32>, tensor<9xi32>)
  return %r#0, %r#1 : tensor<4x4xi32>, tensor<9xi32>
}
func.func @empty_reduction(%a: tensor<2x?xi32>, %o: tensor<2xi32>) -> tensor<2xi32> attributes {given = [0]} {
  %r = linalg.reduce { arith.muli } ins(%a : tensor<2x?xi32>) outs(%o : tensor<2xi32>) dimensions = [1]
  return %r : tensor<2xi32>
}
func.func @products(%a: tensor<?x?xi8>, %b: tensor<?x3xi8>, %c: tensor<?x3xi32>, %v: tensor<3xi32>, %o: tensor<i32>)
    -> (tensor<?x3xi32>, tensor<?x3xi32>, tensor<i32>) attributes {given = [2, 4, 4, 2]} {
  %s = linalg.matmul ins(%a, %b : tensor<?x?xi8>, tensor<?x3xi8>) outs(%c : tensor<?x3xi32>) -> tensor<?x3xi32>
  %u = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<?x?xi8>, tensor<?x3xi8>) outs(%c : tensor<?x3xi32>) -> tensor<?x3xi32>
  %d = linalg.dot ins(%v, %v : tensor<3xi32>, tensor<3xi32>) outs(%o : tensor<i32>) -> tensor<i32>
  return %s, %u, %d : tensor<?x3xi32>, tensor<?x3xi32>, tensor<i32>
}
func.func @contract(%a: tensor<3x2xf32>, %b: tensor<2x3xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.contract
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<3x2xf32>, tensor<2x3xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
func.func @windows(%a: tensor<1x?x2xi32>, %w: tensor<2x2x2xi32>, %k: tensor<3xi32>, %o: tensor<1x?x2xi32>)
    -> (tensor<1x?x2xi32>, tensor<1x?x2xi32>) attributes {given = [9, 3]} {
  %c = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%a, %w : tensor<1x?x2xi32>, tensor<2x2x2xi32>) outs(%o : tensor<1x?x2xi32>) -> tensor<1x?x2xi32>
  %p = linalg.pooling_nwc_max {strides = dense<3> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}
      ins(%a, %k : tensor<1x?x2xi32>, tensor<3xi32>) outs(%o : tensor<1x?x2xi32>) -> tensor<1x?x2xi32>
  return %c, %p : tensor<1x?x2xi32>, tensor<1x?x2xi32>
}
func.func @moves(%a: tensor<2x3xi32>, %x: i32) -> tensor<3x4x2xi32> {
  %e = tensor.empty() : tensor<3x2xi32>
  %t = linalg.transpose ins(%a : tensor<2x3xi32>) outs(%e : tensor<3x2xi32>) permutation = [1, 0]
  %big = tensor.empty() : tensor<3x4x2xi32>
  %b = linalg.broadcast ins(%t : tensor<3x2xi32>) outs(%big : tensor<3x4x2xi32>) dimensions = [1]
  %f = linalg.fill ins(%x : i32) outs(%big : tensor<3x4x2xi32>) -> tensor<3x4x2xi32>
  %m = linalg.map { arith.subi } ins(%b, %f : tensor<3x4x2xi32>, tensor<3x4x2xi32>) outs(%big : tensor<3x4x2xi32>)
  %r = linalg.elementwise kind = #linalg.elementwise_kind<mul>
      ins(%m, %b : tensor<3x4x2xi32>, tensor<3x4x2xi32>) outs(%big : tensor<3x4x2xi32>) -> tensor<3x4x2xi32>
  return %r : tensor<3x4x2xi32>
}
func.func @complex_elements(%a: tensor<2xf32>) -> tensor<2xcomplex<f32>> {
  %k = arith.constant dense<[(1.0, 2.0), (0.5, -1.0)]> : tensor<2xcomplex<f32>>
  %r = linalg.map ins(%a, %k : tensor<2xf32>, tensor<2xcomplex<f32>>) outs(%k : tensor<2xcomplex<f32>>)
    (%x: f32, %y: complex<f32>, %unread: complex<f32>) {
      %z = complex.create %x, %x : complex<f32>
      %s = complex.sub %z, %y : complex<f32>
      linalg.yield %s : complex<f32>
    }
  return %r : tensor<2xcomplex<f32>>
}
func.func @pack(%a: tensor<5x3x4xi32>, %pad: i32) -> tensor<2x2x3x2x3xi32> {
  %e = tensor.empty() : tensor<2x2x3x2x3xi32>
  %r = linalg.pack %a padding_value(%pad : i32) outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 0] inner_tiles = [2, 3]
      into %e : tensor<5x3x4xi32> -> tensor<2x2x3x2x3xi32>
  return %r : tensor<2x2x3x2x3xi32>
}
func.func @unpack(%a: tensor<2x2x3x2x3xi32>) -> tensor<5x3x4xi32> {
  %e = tensor.empty() : tensor<5x3x4xi32>
  %r = linalg.unpack %a outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 0] inner_tiles = [2, 3]
      into %e : tensor<2x2x3x2x3xi32> -> tensor<5x3x4xi32>
  return %r : tensor<5x3x4xi32>
}
func.func @softmax(%a: tensor<3x2xf64>) -> tensor<3x2xf64> {
  %r = linalg.softmax dimension(0) ins(%a : tensor<3x2xf64>) outs(%a : tensor<3x2xf64>) -> tensor<3x2xf64>
  return %r : tensor<3x2xf64>
}

func.func @forall(%a: tensor<?x2xi32>, %o: tensor<2x?xi32>, %p: tensor<?xi32>, %n: index)
    -> (tensor<2x?xi32>, tensor<?xi32>) attributes {given = [3, 4, 3, 3]} {
  %r:2 = scf.forall (%i) in (%n) shared_outs(%x = %o, %y = %p) -> (tensor<2x?xi32>, tensor<?xi32>) {
    %row = tensor.extract_slice %a[%i, 0] [1, 2] [1, 1] : tensor<?x2xi32> to tensor<2xi32>
    %old = tensor.extract_slice %x[0, %i] [2, 1] [1, 1] : tensor<2x?xi32> to tensor<2xi32>
    %sum = linalg.add ins(%row, %old : tensor<2xi32>, tensor<2xi32>) outs(%old : tensor<2xi32>) -> tensor<2xi32>
    %one = tensor.extract_slice %row[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sum into %x[0, %i] [2, 1] [1, 1] : tensor<2xi32> into tensor<2x?xi32>
      tensor.parallel_insert_slice %one into %y[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  return %r#0, %r#1 : tensor<2x?xi32>, tensor<?xi32>
}
// The second op reads what its earlier iterations wrote.
func.func @on_memrefs(%a: tensor<?xi32>, %n: index) -> tensor<?xi32> attributes {given = [5, 4]} {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %a, %c0 : tensor<?xi32>
  %in = bufferization.to_buffer %a read_only : tensor<?xi32> to memref<?xi32>
  %m = memref.alloc(%size) : memref<?xi32>
  linalg.copy ins(%in : memref<?xi32>) outs(%m : memref<?xi32>)
  %head = memref.subview %m[0] [%n] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
  %tail = memref.subview %m[1] [%n] [1] : memref<?xi32> to memref<?xi32, strided<[1], offset: 1>>
  linalg.add ins(%head, %tail : memref<?xi32, strided<[1]>>, memref<?xi32, strided<[1], offset: 1>>)
      outs(%tail : memref<?xi32, strided<[1], offset: 1>>)
  %r = bufferization.to_tensor %m restrict : memref<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @materialize(%a: tensor<2x2xi32>, %x: i32) -> (tensor<2x2xi32>, tensor<2x2xi32>) {
  %copy = bufferization.alloc_tensor() copy(%a) : tensor<2x2xi32>
  %new = bufferization.alloc_tensor() : tensor<2x2xi32>
  %s = bufferization.materialize_in_destination %copy in %new : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %m = memref.alloc() : memref<2x2xi32>
  bufferization.materialize_in_destination %a in writable %m : (tensor<2x2xi32>, memref<2x2xi32>) -> ()
  %twin = bufferization.clone %m : memref<2x2xi32> to memref<2x2xi32>
  %t = bufferization.to_tensor %twin restrict : memref<2x2xi32> to tensor<2x2xi32>
  return %s, %t : tensor<2x2xi32>, tensor<2x2xi32>
}
func.func @dealloc(%n: index) -> (i1, i1) attributes {given = [1]} {
  %c0 = arith.constant 0 : index
  %owned = arith.cmpi ne, %n, %c0 : index
  %a = memref.alloc() : memref<2xi32>
  %b = memref.alloc() : memref<2xi32>
  %c = memref.alloc() : memref<2xi32>
  %r:2 = bufferization.dealloc (%a, %b, %a : memref<2xi32>, memref<2xi32>, memref<2xi32>) if (%owned, %owned, %owned)
      retain (%c, %b : memref<2xi32>, memref<2xi32>)
  memref.dealloc %b : memref<2xi32>
  return %r#0, %r#1 : i1, i1
}
