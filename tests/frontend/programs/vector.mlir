#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @lanes(%x: f32, %n: index, %z: vector<f32>, %v: vector<4xf32>, %w: vector<2x4xf32>, %s: vector<[4]xf32>, %u: vector<2x1xf32>, %r: vector<2x[4]xf32>) {
  %splat = vector.broadcast %x : f32 to vector<2x[4]xf32>
  %stretched = vector.broadcast %u : vector<2x1xf32> to vector<3x2x4xf32>
  %flat = vector.shape_cast %w : vector<2x4xf32> to vector<8xf32>
  %halves = vector.bitcast %w : vector<2x4xf32> to vector<2x8xi16>
  %turned = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %row = vector.extract %w[1] : vector<4xf32> from vector<2x4xf32>
  %lane = vector.extract %w[-1, %n] {note} : f32 from vector<2x4xf32>
  %only = vector.extract %z[] : f32 from vector<f32>
  %with_row = vector.insert %v, %w[0] : vector<4xf32> into vector<2x4xf32>
  %with_lane = vector.insert %x, %w[1, %n] : f32 into vector<2x4xf32>
  %slice = vector.extract_strided_slice %w {offsets = [0, 1], sizes = [2, 3], strides = [1, 1]} : vector<2x4xf32> to vector<2x3xf32>
  %rows = vector.extract_strided_slice %r {offsets = [1], sizes = [1], strides = [1]} : vector<2x[4]xf32> to vector<1x[4]xf32>
  %patched = vector.insert_strided_slice %u, %w {offsets = [0, 3], strides = [1, 1]} : vector<2x1xf32> into vector<2x4xf32>
  %set_row = vector.insert_strided_slice %s, %r {offsets = [1, 0], strides = [1]} : vector<[4]xf32> into vector<2x[4]xf32>
  %picked = vector.shuffle %v, %v [7, -1, 0] : vector<4xf32>, vector<4xf32>
  %stacked = vector.shuffle %w, %w [3, 0, 1] : vector<2x4xf32>, vector<2x4xf32>
  %pair = vector.shuffle %z, %z [1, 0] : vector<f32>, vector<f32>
  %zipped = vector.interleave %s, %s : vector<[4]xf32> -> vector<[8]xf32>
  %both = vector.interleave %z, %z : vector<f32> -> vector<2xf32>
  %even, %odd = vector.deinterleave %w : vector<2x4xf32> -> vector<2x2xf32>
  %made = vector.from_elements %x, %x : vector<1x2xf32>
  %parts:4 = vector.to_elements %v : vector<4xf32>
  %counting = vector.step : vector<[4]xindex>
  %corner = vector.constant_mask [1, 3] : vector<2x4xi1>
  %all = vector.constant_mask [4] : vector<[4]xi1>
  %some = vector.create_mask %n, %n : vector<2x4xi1>
  %any = vector.create_mask %n : vector<i1>
  %scale = vector.vscale
  %fixed = vector.scalable.extract %s[0] : vector<4xf32> from vector<[4]xf32>
  %filled = vector.scalable.insert %v, %s[4] : vector<4xf32> into vector<[4]xf32>
  return
}

func.func @arithmetic(%x: f32, %v: vector<4xf32>, %w: vector<2x4xf32>, %p: vector<2xf32>, %t: vector<4x2xf32>, %c: vector<2x2xf32>, %b: vector<4xi8>, %i: i32, %k: vector<4xi1>, %kk: vector<2x4xi1>, %kkk: vector<2x2x4xi1>) {
  %fused = vector.fma %w, %w, %w : vector<2x4xf32>
  %least = vector.reduction <minui>, %b : vector<4xi8> into i8
  %sum = vector.reduction <add>, %v, %x fastmath<reassoc> : vector<4xf32> into f32
  %rows = vector.multi_reduction <mul>, %w, %p [1] : vector<2x4xf32> to vector<2xf32>
  %most = vector.multi_reduction <maximumf>, %w, %x {note} [0, 1] : vector<2x4xf32> to f32
  %sums, %total = vector.scan <add>, %w, %p {inclusive = false, reduction_dim = 1} : vector<2x4xf32>, vector<2xf32>
  %table = vector.outerproduct %p, %v : vector<2xf32>, vector<4xf32>
  %scaled = vector.outerproduct %v, %x, %v {kind = #vector.kind<minnumf>} : vector<4xf32>, f32
  %product = vector.contract #product %w, %t, %c : vector<2x4xf32>, vector<4x2xf32> into vector<2x2xf32>
  %dot = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<maxsi>, first} %b, %b, %i {second} : vector<4xi8>, vector<4xi8> into i32
  %part = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %parts = vector.mask %kk { %named = vector.multi_reduction <add>, %w, %p [1] : vector<2x4xf32> to vector<2xf32> } {note} : vector<2x4xi1> -> vector<2xf32>
  %edge = vector.mask %kk { vector.outerproduct %p, %v, %w : vector<2xf32>, vector<4xf32> } : vector<2x4xi1> -> vector<2x4xf32>
  %tile = vector.mask %kkk { vector.contract #product %w, %t, %c : vector<2x4xf32>, vector<4x2xf32> into vector<2x2xf32> } : vector<2x2x4xi1> -> vector<2x2xf32>
  %chosen = vector.mask %k, %v { vector.yield %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %two:2 = vector.mask %k { vector.yield %v, %x : vector<4xf32>, f32 } : vector<4xi1> -> (vector<4xf32>, f32)
  vector.mask %k { } : vector<4xi1>
  return
}

func.func @memory(%m: memref<?x8xf32>, %t: tensor<?x8xf32>, %one: memref<f32>, %rows: memref<3xvector<4xf32>>, %fixed: memref<2x4xf32>, %n: index, %x: f32, %v: vector<4xf32>, %w: vector<2x4xf32>, %at: vector<4xi32>, %k: vector<4xi1>, %kk: vector<4x2xi1>) {
  %some = vector.maskedload %m[%n, %n], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%n, %n], %k, %v {alignment = 16} : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  %spread = vector.expandload %m[%n, %n], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%n, %n], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  %gathered = vector.gather %m[%n, %n][%at], %k, %v : memref<?x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%n, %n][%at], %k, %v : memref<?x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %scattered = vector.scatter %t[%n, %n][%at], %k, %v : tensor<?x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<?x8xf32>
  %plain = vector.transfer_read %m[%n, %n], %x : memref<?x8xf32>, vector<4xf32>
  %turned = vector.transfer_read %t[%n, %n], %x, %kk {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<?x8xf32>, vector<2x4xf32>
  %repeated = vector.transfer_read %m[%n, %n], %x, %k {note, permutation_map = affine_map<(i, j) -> (0, i)>} : memref<?x8xf32>, vector<2x4xf32>
  %cell = vector.transfer_read %one[], %x : memref<f32>, vector<f32>
  %lone = vector.transfer_read %one[], %x {permutation_map = affine_map<() -> (0)>} : memref<f32>, vector<1xf32>
  %two_rows = vector.transfer_read %rows[%n], %v : memref<3xvector<4xf32>>, vector<2x4xf32>
  vector.transfer_write %v, %m[%n, %n], %k {in_bounds = [true]} : vector<4xf32>, memref<?x8xf32>
  %updated = vector.transfer_write %w, %t[%n, %n] : vector<2x4xf32>, tensor<?x8xf32>
  %through = vector.mask %k, %v { vector.transfer_read %t[%n, %n], %x : tensor<?x8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %few = vector.mask %k { vector.gather %t[%n, %n][%at], %k, %v : tensor<?x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%n, %n] : vector<4xf32>, memref<?x8xf32> } : vector<4xi1>
  %whole = vector.type_cast %fixed : memref<2x4xf32> to memref<vector<2x4xf32>>
  return
}
