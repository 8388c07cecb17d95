#same = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>
#row = affine_map<(i, j) -> (i)>
#scalar = affine_map<(i, j) -> ()>
#rows = {indexing_maps = [#same, #scalar, #row, #row], iterator_types = ["parallel", "reduction"], doc = "by rows"}
!A = tensor<2x3xf32>
!B = tensor<3x2xf32>
!C = tensor<2x2xf32>
!V = tensor<2xf32>

func.func @generic(%a: !A, %x: f32, %v: !V, %at: tensor<2xindex>, %m: memref<?xf32>, %out: memref<4xf32>) {
  %r:2 = linalg.generic #rows ins(%a, %x : !A, f32) outs(%v, %at : !V, tensor<2xindex>) attrs = {note} {
  ^bb0(%e: f32, %s: f32, %sum: f32, %last: index):
    %j = linalg.index 1 : index
    %new = math.fma %e, %s, %sum : f32
    linalg.yield %new, %j : f32, index
  } -> (!V, tensor<2xindex>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2 + 1)>, affine_map<(i) -> (i * 1)>],
                  iterator_types = ["parallel"], library_call = "stretch"} ins(%m : memref<?xf32>) outs(%out : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    %i = linalg.index 0 : index
    %next = affine.load %m[symbol(%i) + 1] : memref<?xf32>
    linalg.yield %next {note} : f32
  }
  return
}

func.func @bodies(%a: !A, %v: !V, %m: memref<2x3xf32>) {
  %sum = linalg.map { arith.addf {fastmath = #arith.fastmath<nnan>} } ins(%a, %a : !A, !A) outs(%a : !A) {note}
  linalg.map outs(%m : memref<2x3xf32>) (%old: f32) {
    %one = arith.constant 1.0 : f32
    linalg.yield %one : f32
  }
  %less = linalg.reduce { arith.subf } ins(%a : !A) outs(%v : !V) dimensions = [1]
  %turned = linalg.reduce ins(%a : !A) outs(%v : !V) dimensions = [1] (%e: f32, %total: f32) {
    %new = arith.subf %e, %total : f32
    linalg.yield %new : f32
  }
  %ends:2 = linalg.reduce ins(%a, %a : !A, !A) outs(%v, %v : !V, !V) dimensions = [1] (%e: f32, %f: f32, %lo: f32, %hi: f32) {
    %least = arith.minimumf %e, %lo : f32
    %most = arith.maximumf %f, %hi : f32
    linalg.yield %least, %most : f32, f32
  }
  return
}

func.func @moves(%a: !A, %v: !V, %x: f32, %t: tensor<2x3x4xf32>, %u: tensor<3x4x2xf32>, %bytes: tensor<2x3xi8>,
                 %lanes: vector<4xf32>, %m: memref<?xvector<4xf32>>, %d: f64, %seed: i32) {
  %0 = linalg.transpose ins(%t : tensor<2x3x4xf32>) outs(%u : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %1 = linalg.broadcast ins(%v : !V) outs(%t : tensor<2x3x4xf32>) dimensions = [1, 2] {note}
  %2 = linalg.fill ins(%x : f32) outs(%a : !A) -> !A
  linalg.fill ins(%lanes : vector<4xf32>) outs(%m : memref<?xvector<4xf32>>)
  %3 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes : tensor<2x3xi8>) outs(%a : !A) -> !A
  %4 = linalg.fill_rng_2d ins(%d, %d, %seed : f64, f64, i32) outs(%a : !A) -> !A
  return
}

func.func @elementwise(%a: !A, %b: !B, %x: f32, %i: tensor<2x3xi32>, %p: tensor<2x3xi1>) {
  %0 = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%a : !A) outs(%a : !A) -> !A
  %1 = linalg.elementwise kind=#linalg<elementwise_kind<sub>> indexing_maps = [#turned, #scalar, #same]
      ins(%b, %x : !B, f32) outs(%a : !A) -> !A
  %select = linalg.select ins(%p, %a, %a : tensor<2x3xi1>, !A, !A) outs(%a : !A) -> !A
  %div_unsigned = linalg.div_unsigned ins(%i, %i : tensor<2x3xi32>, tensor<2x3xi32>) outs(%i : tensor<2x3xi32>) -> tensor<2x3xi32>
  %add = linalg.add ins(%a, %x : !A, f32) outs(%a : !A) {note} -> !A
  %sub = linalg.sub ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  %mul = linalg.mul ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  %div = linalg.div ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  %max = linalg.max ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  %min = linalg.min ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  %powf = linalg.powf ins(%a, %a : !A, !A) outs(%a : !A) -> !A
  %exp = linalg.exp ins(%a : !A) outs(%a : !A) -> !A
  %log = linalg.log ins(%a : !A) outs(%a : !A) -> !A
  %abs = linalg.abs ins(%a : !A) outs(%a : !A) -> !A
  %ceil = linalg.ceil ins(%a : !A) outs(%a : !A) -> !A
  %floor = linalg.floor ins(%a : !A) outs(%a : !A) -> !A
  %negf = linalg.negf ins(%a : !A) outs(%a : !A) -> !A
  %reciprocal = linalg.reciprocal ins(%a : !A) outs(%a : !A) -> !A
  %round = linalg.round ins(%a : !A) outs(%a : !A) -> !A
  %sqrt = linalg.sqrt ins(%a : !A) outs(%a : !A) -> !A
  %rsqrt = linalg.rsqrt ins(%a : !A) outs(%a : !A) -> !A
  %square = linalg.square ins(%a : !A) outs(%a : !A) -> !A
  %tanh = linalg.tanh ins(%a : !A) outs(%a : !A) -> !A
  %erf = linalg.erf ins(%a : !A) outs(%a : !A) -> !A
  return
}

#mk = affine_map<(m, n, k) -> (m, k)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>

func.func @products(%a: !A, %b: !B, %c: !C, %h: tensor<2x3xf16>, %as: tensor<5x2x3xf32>, %bs: tensor<5x3x2xi8>, %cs: tensor<5x2x2xf32>) {
  %0 = linalg.matmul ins(%a, %b : !A, !B) outs(%c : !C) -> !C
  %1 = linalg.matmul indexing_maps = [#mk, #nk, #mn] {note} ins(%a, %h : !A, tensor<2x3xf16>) outs(%c : !C) -> !C
  %2 = linalg.contract indexing_maps = [#mk, #nk, #mn] ins(%a, %a : !A, !A) outs(%c : !C) -> !C
  %3 = linalg.batch_matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%as, %bs : tensor<5x2x3xf32>, tensor<5x3x2xi8>) outs(%cs : tensor<5x2x2xf32>) -> tensor<5x2x2xf32>
  %4 = linalg.batch_matmul
      indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (k, n)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%as, %b : tensor<5x2x3xf32>, !B) outs(%cs : tensor<5x2x2xf32>) -> tensor<5x2x2xf32>
  %5 = linalg.batch_reduce_matmul ins(%as, %bs : tensor<5x2x3xf32>, tensor<5x3x2xi8>) outs(%c : !C) -> !C
  return
}

func.func @packing(%t: tensor<7x8xf32>, %x: f32, %n: index, %p: tensor<2x4x4x2xf32>, %q: tensor<7x?x?xf32>, %m: memref<?x8xf32>) {
  %0 = linalg.pack %t padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %p : tensor<7x8xf32> -> tensor<2x4x4x2xf32>
  %1 = linalg.pack %t inner_dims_pos = [1] inner_tiles = [%n] into %q : tensor<7x8xf32> -> tensor<7x?x?xf32>
  %2 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %t : tensor<2x4x4x2xf32> -> tensor<7x8xf32>
  %3 = linalg.softmax dimension(1) ins(%t : tensor<7x8xf32>) outs(%t : tensor<7x8xf32>) -> tensor<7x8xf32>
  linalg.softmax dimension(0) ins(%m : memref<?x8xf32>) outs(%m : memref<?x8xf32>)
  return
}

!Tiles = tensor<6x6x2x3x1x5xf32>

func.func @winograd(%filter: tensor<2x3x3x5xf32>, %f: tensor<6x6x5x2xf32>, %image: tensor<1x10x14x5xf32>, %tiles: !Tiles, %out: tensor<1x8x12x5xf32>) {
  %0 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%f : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  %1 = linalg.winograd_input_transform fmr(F_4_3) ins(%image : tensor<1x10x14x5xf32>) outs(%tiles : !Tiles) -> !Tiles
  %2 = linalg.winograd_output_transform fmr(F_4_3) ins(%1 : !Tiles) outs(%out : tensor<1x8x12x5xf32>) -> tensor<1x8x12x5xf32>
  return
}
