#map = affine_map<(d0) -> (d0 + 1)>
#origin = loc("model.py":3:4)
#caller = loc("model.py":9:1)
!handle = !other.handle<[4, "a > b"], (i32) -> i32>

module @outer attributes {other.target = #other.target<lanes = 4>} {
  func.func @"odd name"(%h: !handle loc(#origin), %t: tuple<i32, none>) {
    %r:2 = "other.region"(%h) <{mode = #other<mode fast>}> ({
      %a = "other.cycle"(%b) : (si8) -> ui8
      %b = "other.cycle"(%a) : (ui8) -> si8 loc(callsite(#origin at #caller))
    }, {
    ^entry(%x: tensor<*xf32> loc(unknown)):
      "other.branch"(%x)[^exit, ^exit] : (tensor<*xf32>) -> ()
    ^exit:
      "other.end"() : () -> ()
    }, {
    }, {
    ^empty:
    }) {
      "key with spaces" = [unit, 1, 2.5, "text" : i32, @outer::@"odd name", f16, {nested}],
      arrays = [array<i1: true, false>, array<f32: 1.5>, array<i64>],
      blob = dense_resource<weights> : tensor<2xi8>,
      complex = dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>,
      empty = dense<> : tensor<0xi32>,
      one = distinct[0]<42 : i32>,
      sparse = sparse<[[0, 1]], [5]> : tensor<2x2xi32>
    } : (!handle) -> (i0, tensor<4x?xf32, "encoding">)
    return loc(fused<#map>[#origin, "name"(#caller)])
  } loc(#later)
}
#later = loc("model.py":12:1)

{-#
  dialect_resources: { builtin: { weights: "0x010000000102" } }
#-}
