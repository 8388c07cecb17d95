// The rules of four.rules, for xDSL.

pdl.pattern @times_one : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %value = pdl.attribute = 1 : i32
  %constant = pdl.operation "arith.constant" {"value" = %value} -> (%type : !pdl.type)
  %identity = pdl.result 0 of %constant
  %root = pdl.operation "arith.muli"(%x, %identity : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %root {
    pdl.replace %root with (%x : !pdl.value)
  }
}

pdl.pattern @plus_zero : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %value = pdl.attribute = 0 : i32
  %constant = pdl.operation "arith.constant" {"value" = %value} -> (%type : !pdl.type)
  %identity = pdl.result 0 of %constant
  %root = pdl.operation "arith.addi"(%x, %identity : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %root {
    pdl.replace %root with (%x : !pdl.value)
  }
}

pdl.pattern @commute_add : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %y = pdl.operand
  %root = pdl.operation "arith.addi"(%x, %y : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %root {
    %swapped = pdl.operation "arith.addi"(%y, %x : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    pdl.replace %root with %swapped
  }
}

pdl.pattern @commute_multiply : benefit(1) {
  %type = pdl.type
  %x = pdl.operand
  %y = pdl.operand
  %root = pdl.operation "arith.muli"(%x, %y : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %root {
    %swapped = pdl.operation "arith.muli"(%y, %x : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    pdl.replace %root with %swapped
  }
}
