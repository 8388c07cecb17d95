#tile = affine_map<(i)[n] -> (i + 32, n)>
#inside = affine_set<(i)[n] : (i >= 1, i <= n - 2, i mod 2 == 0)>
!matrix = memref<8x?xf32>

func.func @affine(%m: !matrix, %n: index, %x: f32, %tag: memref<1xi32>) {
  %r = affine.for %i = -2 to %n step 32 iter_args(%sum = %x) -> f32 {
    affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to min #tile(%i)[%n] {
      %k = affine.apply affine_map<(d0)[s0] -> (-d0 * 3 - (d0 + s0) ceildiv 4)>(%j)[%n]
      %y = affine.load %m[%j mod 8, symbol(%n) - %k - 1] : !matrix
      affine.if #inside(%j)[%n] {
        affine.store %y, %m[0, %i] : !matrix
      }
      %v = affine.vector_load %m[%i, %j] : !matrix, vector<4xf32>
      affine.vector_store %v, %m[%j, %j] : !matrix, vector<4xf32>
      affine.prefetch %m[%i, %j + 8], write, locality<2>, data : !matrix
      affine.dma_start %m[%i, 0], %m[0, %j], %tag[0], %n, %n, %n : !matrix, !matrix, memref<1xi32>
      affine.dma_wait %tag[0], %n : memref<1xi32>
    }
    %least = affine.min #tile(%i)[%n]
    %most = affine.max #tile(%i)[%n]
    affine.yield %sum : f32
  }
  %s = affine.parallel (%i, %j) = (0, max(1, %n)) to (min(8, symbol(%n)), 9) step (1, 3) reduce ("addf") -> f32 {
    %parts:3 = affine.delinearize_index %j into (%n, 4) : index, index, index
    %whole = affine.linearize_index disjoint [%parts#1, %parts#2] by (%n, 4) : index
    %again = affine.linearize_index [%parts#1, %parts#2] by (4) : index
    affine.yield %x : f32
  }
  return
}
