"""A module that shows each kind of behaviour, and changes to it that each make one function wrong."""

import re

from reducer.interpreter.behaviour import Call

_TEXT = """
%pair = type { i8, i32 }
@g = global [2 x %pair] [%pair { i8 1, i32 2 }, %pair { i8 3, i32 4 }]
@p = global i32* null
@outside = external global i16
declare i32 @notify(i8 signext, <2 x i16>)
declare i32 @putchar(i32)
declare void @exit(i32)
declare void @abort()

define i24 @narrow(i24 %x, i8 signext %y) {
  %wide = sext i8 %y to i24
  %sum = add i24 %x, %wide
  ret i24 %sum
}
define fastcc { i1, i128, <3 x i5> } @mixed(i128 %x, <3 x i5> %v) {
  %a = insertvalue { i1, i128, <3 x i5> } { i1 true, i128 0, <3 x i5> poison }, i128 %x, 1
  %w = insertelement <3 x i5> %v, i5 poison, i32 0
  %b = insertvalue { i1, i128, <3 x i5> } %a, <3 x i5> %w, 2
  ret { i1, i128, <3 x i5> } %b
}
define double @negated(double %x) {
  %y = fneg double %x
  ret double %y
}
define void @stores([2 x %pair]* %to) {
  %field = getelementptr [2 x %pair], [2 x %pair]* %to, i32 0, i32 1, i32 1
  store i32 77, i32* %field
  store i32* %field, i32** @p
  store i16 9, i16* @outside
  ret void
}
define i32 @by_value([2 x %pair]* byval([2 x %pair]) %copy) {
  %second = getelementptr [2 x %pair], [2 x %pair]* %copy, i32 0, i32 0, i32 1
  %old = load i32, i32* %second
  store i32 5, i32* %second
  ret i32 %old
}
define i32 @calls() {
  %zero = call i32 @notify(i8 signext -3, <2 x i16> <i16 1, i16 2>)
  ret i32 %zero
}
define void @exits() {
  call i32 @putchar(i32 65)
  call void @exit(i32 259)
  unreachable
}
define void @aborts() {
  call void @abort()
  unreachable
}
"""


def _opaque(text):
    return re.sub(r"(i\d+|\[2 x %pair\])\*+", "ptr", text)


EVERYTHING = _opaque(_TEXT)
CALLS = [
    Call("@narrow", ("i24 1", "i8 -2")),
    Call("@mixed", (f"i128 {5 << 70}", "<3 x i5> <i5 1, i5 2, i5 3>")),
    Call("@negated", ("double 1.5",)),
    Call("@stores", ("ptr @g",)),
    Call("@by_value", ("ptr @g",)),
    Call("@calls"),
    Call("@exits"),
    Call("@aborts"),
]
CHANGES = [
    ("sext i8", "zext i8", "@narrow"),
    ("i5 poison, i32 0", "i5 0, i32 2", "@mixed"),
    ("i128 %x, 1", "i128 0, 1", "@mixed"),
    ("i32 77", "i32 78", "@stores"),
    ("store ptr %field", "store ptr %to", "@stores"),
    ("i16 9", "i16 8", "@stores"),
    ("i16 2>", "i16 3>", "@calls"),
    ("%zero = call i32 @notify(i8 signext -3, <2 x i16> <i16 1, i16 2>)", "%zero = add i32 0, 0", "@calls"),
    ("i32 65", "i32 66", "@exits"),
    ("i32 259", "i32 0", "@exits"),
    ("call void @abort()\n  unreachable", "ret void", "@aborts"),
]


def typed(text):
    """`EVERYTHING`, or an argument of one of `CALLS`, as LLVM 14 spells it."""
    return _TEXT if text == EVERYTHING else text.replace("ptr @g", "[2 x %pair]* @g")


# The x86 back end of LLVM 19 gets this product wrong.
X87 = """
target triple = "x86_64-unknown-linux-gnu"
define i32 @f(i1 %small) {
  %count = select i1 %small, i32 2, i32 16
  %wide = uitofp i32 %count to x86_fp80
  %product = fmul x86_fp80 %wide, 0xK4000C000000000000000
  %result = fptosi x86_fp80 %product to i32
  ret i32 %result
}
"""
