func.func private @declared(i32 {llvm.noundef}, (i32) -> i32) -> (i32 {llvm.signext})

func.func @calls(%a: i32) -> i32 attributes {no_inline} {
  %f = constant @calls : (i32) -> i32
  %b = call @declared(%a, %f) : (i32, (i32) -> i32) -> i32
  %c = func.call_indirect %f(%b) : (i32) -> i32
  return %c : i32
}

func.func @blocks(%p: i1, %a: i32) -> i32 {
  cf.assert %p, "holds"
  cf.br ^define
^use(%x: i32):
  %sum = arith.addi %later#1, %x : i32
  cf.switch %sum : i32, [default: ^done(%sum : i32), -1: ^use(%a : i32), 7: ^never]
^define:
  %later:2 = arith.mului_extended %a, %a : i32
  cf.cond_br %p weights([60, 40]), ^use(%a : i32), ^done(%later#0 : i32)
^never:
  ub.unreachable
^done(%result: i32):
  return %result : i32
}

func.func @structured(%p: i1, %n: index, %a: i8, %t: tensor<4xf32>) {
  %r = scf.for unsigned %i = %a to %a step %a iter_args(%carried = %n) -> (index) : i8 {
    %r = scf.if %p -> index {
      scf.yield %carried : index
    } else {
      scf.yield %n : index
    }
    scf.yield %r : index
  } {hint = 2 : i32}
  scf.if %p {
  } else {
  }
  %w = scf.while (%x = %a) : (i8) -> index {
    scf.condition(%p) %n : index
  } do {
  ^bb0(%y: index):
    scf.yield %a : i8
  } attributes {hint}
  %e = scf.execute_region -> i8 no_inline {
    cf.br ^next
  ^next:
    scf.yield %a : i8
  }
  scf.index_switch %n
  case 2 {
    scf.yield
  }
  default {
  }
  %total = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%a) -> i8 {
    scf.reduce(%a : i8) {
    ^bb0(%left: i8, %right: i8):
      scf.reduce.return %left : i8
    }
  }
  scf.parallel (%i) = (%n) to (%n) step (%n) {
  }
  scf.forall (%i, %j) in (4, %n) {
  }
  %out = scf.forall (%i) = (1) to (%n) step (2) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
    }
  }
  return
}
