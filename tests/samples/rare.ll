; Syntax of LLVM 22 that front ends seldom emit.
module asm ".globl marker; {"

%0 = type { i32, %"odd ; name" }
%"odd ; name" = type <{ i8, [2 x <2 x half>] }>
%opaque = type opaque
$group = comdat largest

@0 = private constant [3 x i8] c"a;\00"
@1 = global ptr @0, comdat($group), align 8
@"\FF\22" = thread_local(initialexec) addrspace(3) global %0 zeroinitializer
@difference = global i64 sub (i64 ptrtoint (ptr @1 to i64), i64 ptrtoint (ptr @0 to i64))
@label = global ptr blockaddress(@implicit, %7)
@external = extern_weak global %opaque

declare void @use(...)
declare token @llvm.call.preallocated.setup(i32)

define { i32, i1 } @prefixed(i32 %x) prefix { i32, i8 } { i32 1, i8 2 } prologue i8 -112 {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 7)
  %flag = extractvalue { i32, i1 } %pair, 1
  %again = insertvalue { i32, i1 } %pair, i1 %flag, 1
  ret { i32, i1 } %again
}

define i32 @implicit(i32, ptr) {
  alloca %0
  getelementptr %0, ptr %3, i32 0, i32 1, i32 1, i32 1
  load i32, ptr %4
  call i32 @implicit(i32 %5, ptr %3)
  indirectbr ptr %1, [label %7]
  ret i32 %6
}

define <vscale x 4 x i32> @scalable(<vscale x 4 x i32> %v, <vscale x 4 x i1> %mask, i64 %n) {
"a label":
  %"a value" = insertelement <vscale x 4 x i32> poison, i32 3, i64 0
  %splat = shufflevector <vscale x 4 x i32> %"a value", <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer
  %sum = add nuw <vscale x 4 x i32> %v, splat (i32 5)
  %picked = select <vscale x 4 x i1> %mask, <vscale x 4 x i32> %sum, <vscale x 4 x i32> %splat
  ret <vscale x 4 x i32> %picked
}

define void @spaces(ptr addrspace(3) captures(ret: address) %p, <2 x ptr> %many, double %d) strictfp memory(argmem: readwrite) {
store:
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  %old = atomicrmw volatile fadd ptr %flat, float 1.0e+00 syncscope("agent") seq_cst, align 4
  %lanes = getelementptr i16, <2 x ptr> %many, <2 x i64> <i64 1, i64 undef>
  %exact = call double @llvm.experimental.constrained.fadd.f64(double %d, double 0x7FF8000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %same = icmp samesign ult i8 1, -2
  call void (...) @use(float %old, <2 x ptr> %lanes, double %exact, i1 %same) strictfp [ "deopt"(i32 1, ptr %flat), "other"() ]
  store ptr dso_local_equivalent @use, ptr null, !nontemporal !0
  ret void

dead:
  %loop = phi i32 [ %next, %dead ]
  %next = add i32 %loop, 1
  br label %dead, !llvm.loop !1
}

define i32 @ordered(i32 %a) {
  %b = add i32 %a, 1
  %c = mul i32 %a, %b
  %d = xor i32 %a, %c
  ret i32 %d
  uselistorder i32 %a, { 1, 0, 2 }
}

!named = !{!0, !1}
!0 = !{i32 1}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}
