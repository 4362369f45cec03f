; Vector legalisation crashes on PowerPC.
; Made by a random IR generator. Try: reduce inputs/segfault.ll -- llc-22
target triple = "powerpc64le"

define void @f(<4 x i128> %a0, ptr %a1, ptr %a2) {
b0:
  %v1 = load i32, ptr %a1
  %v2 = call i32 @llvm.bitreverse.i32(i32 %v1)
  %v3 = call i32 @llvm.uadd.sat.i32(i32 3, i32 %v2)
  %v4 = load i32, ptr %a1
  %v5 = load i128, ptr %a1
  %v6 = call i128 @llvm.umin.i128(i128 1, i128 %v5)
  %v7 = icmp sgt <4 x i128> %a0, %a0
  %v8 = load <3 x i24>, ptr %a2
  %v9 = load i24, ptr %a1
  %v10 = insertelement <3 x i24> %v8, i24 %v9, i32 0
  %v11 = shl nsw i32 %v1, 7
  %v12 = extractelement <3 x i24> %v8, i32 0
  %v13 = extractelement <3 x i24> %v8, i32 0
  %v14 = insertelement <4 x i128> %a0, i128 %v6, i32 1
  store <4 x i1> %v7, ptr %a2
  %v15 = insertelement <4 x i128> %v14, i128 %v5, i32 0
  %v16 = zext i24 %v9 to i32
  %v17 = trunc i32 %v16 to i24
  %v18 = or i24 %v9, %v9
  %v19 = call i128 @llvm.vector.reduce.smin.v4i128(<4 x i128> %v15)
  %v20 = and i128 %v5, 2
  %v21 = freeze i24 %v18
  store i128 %v5, ptr %a2
  %v22 = insertelement <4 x i128> %v15, i128 %v20, i32 0
  %v23 = srem i128 %v19, 1
  %v24 = mul i24 %v13, 1
  store i24 %v9, ptr %a1
  %v25 = call i128 @llvm.uadd.sat.i128(i128 %v5, i128 %v19)
  %v26 = or i128 %v23, %v25
  %v27 = shufflevector <4 x i128> %v22, <4 x i128> %a0, <4 x i32> <i32 5, i32 1, i32 6, i32 7>
  store <4 x i1> %v7, ptr %a1
  %v28 = call i32 @llvm.abs.i32(i32 %v1, i1 true)
  %v29 = getelementptr i24, ptr %a2, i32 1
  %v30 = urem i128 %v5, %v25
  %v31 = zext i24 %v9 to i128
  %v32 = icmp slt i32 %v28, 31
  %v33 = extractelement <4 x i128> %a0, i32 %v2
  %v34 = insertelement <3 x i24> %v10, i24 %v18, i32 2
  %v35 = icmp eq <3 x i24> %v34, %v8
  %v36 = trunc i128 %v30 to i32
  %v37 = select <4 x i1> %v7, <4 x i128> %v22, <4 x i128> %v22
  %v38 = select i1 %v32, i32 %v11, i32 %v1
  %v39 = call i32 @llvm.umin.i32(i32 %v38, i32 %v28)
  %v40 = freeze i32 %v39
  %v41 = call i24 @llvm.ssub.sat.i24(i24 %v18, i24 %v12)
  %v42 = trunc i32 %v36 to i24
  store i24 %v13, ptr %a1
  %v43 = call i32 @llvm.smax.i32(i32 %v40, i32 %v1)
  %v44 = shl nuw i32 %v38, 2
  %v45 = or <3 x i24> %v8, <i24 1, i24 0, i24 0>
  %v46 = icmp slt i32 %v38, %v43
  %v47 = icmp eq i128 %v30, %v31
  %v48 = load i512, ptr %a1
  %v49 = bitcast i512 %v48 to <4 x i128>
  %v50 = xor i24 %v24, %v41
  %v51 = shufflevector <4 x i128> %v37, <4 x i128> %a0, <4 x i32> <i32 1, i32 1, i32 6, i32 4>
  %v52 = insertelement <3 x i24> %v34, i24 %v24, i32 0
  %v53 = icmp ne i128 %v33, %v33
  %v54 = or i32 %v43, %v39
  %v55 = call i32 @llvm.umin.i32(i32 %v40, i32 %v44)
  store i512 %v48, ptr %a1
  %v56 = shl nsw i32 %v55, -1
  %v57 = select i1 %v46, i32 %v56, i32 %v44
  store <4 x i1> %v7, ptr %a1
  %v58 = icmp ult <3 x i24> %v34, <i24 1, i24 1, i24 1>
  %v59 = freeze i512 %v48
  %v60 = shl nuw <3 x i24> %v34, %v52
  %v61 = insertelement <4 x i128> %v51, i128 %v26, i32 3
  %v62 = call <4 x i128> @llvm.fshl.v4i128(<4 x i128> %v61, <4 x i128> %v15, <4 x i128> %v61)
  %v63 = call i128 @llvm.cttz.i128(i128 %v19, i1 false)
  %v64 = call { <3 x i24>, <3 x i1> } @llvm.usub.with.overflow.v3i24(<3 x i24> %v8, <3 x i24> zeroinitializer)
  %v65 = extractvalue { <3 x i24>, <3 x i1> } %v64, 0
  %v66 = extractvalue { <3 x i24>, <3 x i1> } %v64, 1
  %v67 = insertelement <4 x i128> <i128 127, i128 3, i128 127, i128 1>, i128 %v31, i32 0
  %v68 = select <3 x i1> %v35, <3 x i24> %v34, <3 x i24> <i24 0, i24 0, i24 0>
  %v69 = extractelement <3 x i24> %v68, i32 2
  %v70 = udiv <3 x i24> %v8, %v60
  %v71 = load <3 x i24>, ptr %a2
  %v72 = shufflevector <4 x i128> %v62, <4 x i128> %v62, <4 x i32> <i32 6, i32 7, i32 7, i32 1>
  %v73 = freeze i512 %v48
  %v74 = shufflevector <3 x i24> %v71, <3 x i24> %v60, <3 x i32> <i32 4, i32 0, i32 3>
  %v75 = extractelement <4 x i128> %v62, i32 0
  %v76 = call i32 @llvm.bitreverse.i32(i32 %v55)
  %v77 = icmp slt i24 %v42, %v69
  %v78 = call <3 x i24> @llvm.smin.v3i24(<3 x i24> %v74, <3 x i24> %v52)
  %v79 = ashr <3 x i24> %v65, <i24 1, i24 1, i24 1>
  %v80 = select i1 %v32, i32 %v44, i32 2
  %v81 = freeze i24 %v21
  %v82 = getelementptr i32, ptr %v29, i1 false
  %v83 = select <4 x i1> %v7, <4 x i128> %v51, <4 x i128> %v49
  %v84 = insertelement <3 x i24> %v78, i24 %v81, i32 1
  %v85 = getelementptr i32, ptr %v82, i24 1
  %v86 = trunc i128 %v75 to i32
  %v87 = bitcast <3 x i24> %v60 to i72
  %v88 = icmp ugt i128 %v33, %v63
  %v89 = freeze <3 x i24> %v79
  %v90 = icmp eq i32 %v80, 3
  store i512 %v73, ptr %a1
  %v91 = select <3 x i1> %v66, <3 x i24> zeroinitializer, <3 x i24> %v78
  %v92 = shufflevector <4 x i128> %v83, <4 x i128> %v67, <4 x i32> <i32 5, i32 2, i32 4, i32 4>
  %v93 = call <4 x i128> @llvm.usub.sat.v4i128(<4 x i128> %v72, <4 x i128> %v92)
  %v94 = extractelement <3 x i24> %v84, i32 0
  %v95 = trunc i128 %v63 to i32
  %v96 = select <3 x i1> %v66, <3 x i24> %v34, <3 x i24> %v91
  %v97 = shufflevector <4 x i128> %v67, <4 x i128> %v72, <4 x i32> <i32 4, i32 3, i32 6, i32 1>
  %v98 = sub nuw <4 x i128> %v93, <i128 127, i128 -1, i128 127, i128 1>
  %v99 = load <4 x i128>, ptr %a1
  %v100 = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %v56, i32 %v55)
  %v101 = extractvalue { i32, i1 } %v100, 0
  %v102 = extractvalue { i32, i1 } %v100, 1
  %v103 = shufflevector <4 x i128> %v93, <4 x i128> %v97, <4 x i32> <i32 7, i32 2, i32 1, i32 3>
  %v104 = extractelement <3 x i24> %v96, i32 0
  %v105 = call i24 @llvm.abs.i24(i24 %v81, i1 false)
  %v106 = icmp eq i32 %v95, 2
  %v107 = call <3 x i24> @llvm.smax.v3i24(<3 x i24> %v79, <3 x i24> %v34)
  %v108 = zext <3 x i24> %v91 to <3 x i128>
  %v109 = load <3 x i24>, ptr %a2
  %v110 = or i128 %v75, 2
  %v111 = call i128 @llvm.umax.i128(i128 %v33, i128 %v75)
  %v112 = extractelement <4 x i128> %v103, i32 0
  %v113 = call { <4 x i128>, <4 x i1> } @llvm.uadd.with.overflow.v4i128(<4 x i128> %v98, <4 x i128> %v99)
  %v114 = extractvalue { <4 x i128>, <4 x i1> } %v113, 0
  %v115 = extractvalue { <4 x i128>, <4 x i1> } %v113, 1
  %v116 = icmp eq i32 %v86, 1
  %v117 = icmp ne <4 x i128> %v83, <i128 0, i128 1, i128 7, i128 2>
  %v118 = load <3 x i24>, ptr %v85
  %v119 = udiv i24 %v105, 0
  %v120 = call i24 @llvm.vector.reduce.or.v3i24(<3 x i24> %v96)
  %v121 = shufflevector <4 x i128> %v98, <4 x i128> %v99, <4 x i32> <i32 0, i32 4, i32 7, i32 0>
  %v122 = call i128 @llvm.usub.sat.i128(i128 %v63, i128 %v112)
  %v123 = extractelement <4 x i128> %v103, i32 0
  %v124 = shl nsw i32 %v95, %v40
  %v125 = icmp sgt i32 %v124, 0
  %v126 = select <4 x i1> %v7, <4 x i128> %v121, <4 x i128> %v114
  %v127 = insertelement <3 x i24> %v89, i24 %v120, i32 0
  %v128 = call i128 @llvm.smax.i128(i128 %v123, i128 %v122)
  %v129 = getelementptr i8, ptr %v29, i32 0
  store <4 x i128> %v98, ptr %v85
  %v130 = zext i24 %v104 to i32
  %v131 = extractelement <4 x i128> %v98, i24 %v119
  %v132 = extractelement <4 x i128> %v114, i32 0
  %v133 = shufflevector <4 x i128> %v114, <4 x i128> %v126, <4 x i32> <i32 3, i32 3, i32 3, i32 2>
  %v134 = call <4 x i128> @llvm.ctlz.v4i128(<4 x i128> %v126, i1 false)
  %v135 = shufflevector <3 x i24> %v109, <3 x i24> zeroinitializer, <3 x i32> <i32 1, i32 4, i32 0>
  %v136 = select i1 %v88, i128 0, i128 %v131
  %v137 = freeze i512 %v73
  store <3 x i24> %v78, ptr %v85
  %v138 = insertelement <4 x i128> %v133, i128 %v110, i32 1
  %v139 = extractelement <3 x i24> %v118, i32 0
  %v140 = bitcast i72 %v87 to <3 x i24>
  %v141 = srem i128 %v136, %v131
  %v142 = shufflevector <3 x i24> %v109, <3 x i24> %v140, <3 x i32> <i32 0, i32 0, i32 5>
  %v143 = mul i128 %v132, 2
  %v144 = call i128 @llvm.bitreverse.i128(i128 %v136)
  %v145 = shufflevector <4 x i128> %v138, <4 x i128> %v114, <4 x i32> <i32 7, i32 5, i32 4, i32 6>
  %v146 = insertelement <3 x i24> <i24 -1, i24 -1, i24 -1>, i24 %v104, i32 0
  %v147 = call i128 @llvm.ssub.sat.i128(i128 1, i128 %v144)
  %v148 = freeze i72 %v87
  %v149 = insertelement <3 x i24> <i24 1, i24 1, i24 1>, i24 %v139, i32 2
  %v150 = ashr <4 x i128> %v126, %v145
  %v151 = insertelement <3 x i24> %v142, i24 %v139, i32 0
  %v152 = shufflevector <3 x i24> %v151, <3 x i24> %v151, <3 x i32> <i32 5, i32 5, i32 0>
  %v153 = freeze <3 x i24> %v152
  store i72 %v148, ptr %v85
  %v154 = extractelement <3 x i24> %v153, i32 0
  %v155 = urem <3 x i24> %v152, %v142
  %v156 = call { <4 x i128>, <4 x i1> } @llvm.usub.with.overflow.v4i128(<4 x i128> %v138, <4 x i128> %v145)
  %v157 = extractvalue { <4 x i128>, <4 x i1> } %v156, 0
  %v158 = extractvalue { <4 x i128>, <4 x i1> } %v156, 1
  %v159 = and <3 x i24> %v152, %v153
  store volatile <4 x i128> %v150, ptr %a2
  store volatile <4 x i128> %v157, ptr %a2
  store volatile i32 %v124, ptr %a2
  store volatile i32 %v130, ptr %a2
  store volatile i128 %v144, ptr %a2
  store volatile i128 %v147, ptr %a2
  store volatile <4 x i1> %v117, ptr %a2
  store volatile <4 x i1> %v158, ptr %a2
  store volatile <3 x i24> %v155, ptr %a2
  store volatile <3 x i24> %v159, ptr %a2
  store volatile i24 %v139, ptr %a2
  store volatile i24 %v154, ptr %a2
  store volatile i1 %v116, ptr %a2
  store volatile i1 %v125, ptr %a2
  store volatile <3 x i1> %v58, ptr %a2
  store volatile <3 x i1> %v66, ptr %a2
  store volatile i512 %v73, ptr %a2
  store volatile i512 %v137, ptr %a2
  store volatile i72 %v87, ptr %a2
  store volatile i72 %v148, ptr %a2
  store volatile <3 x i128> %v108, ptr %a2
  ret void
}

declare i32 @llvm.bitreverse.i32(i32)
declare i32 @llvm.uadd.sat.i32(i32, i32)
declare i128 @llvm.umin.i128(i128, i128)
declare i128 @llvm.vector.reduce.smin.v4i128(<4 x i128>)
declare i128 @llvm.uadd.sat.i128(i128, i128)
declare i32 @llvm.abs.i32(i32, i1)
declare i32 @llvm.umin.i32(i32, i32)
declare i24 @llvm.ssub.sat.i24(i24, i24)
declare i32 @llvm.smax.i32(i32, i32)
declare <4 x i128> @llvm.fshl.v4i128(<4 x i128>, <4 x i128>, <4 x i128>)
declare i128 @llvm.cttz.i128(i128, i1)
declare { <3 x i24>, <3 x i1> } @llvm.usub.with.overflow.v3i24(<3 x i24>, <3 x i24>)
declare <3 x i24> @llvm.smin.v3i24(<3 x i24>, <3 x i24>)
declare <4 x i128> @llvm.usub.sat.v4i128(<4 x i128>, <4 x i128>)
declare { i32, i1 } @llvm.usub.with.overflow.i32(i32, i32)
declare i24 @llvm.abs.i24(i24, i1)
declare <3 x i24> @llvm.smax.v3i24(<3 x i24>, <3 x i24>)
declare i128 @llvm.umax.i128(i128, i128)
declare { <4 x i128>, <4 x i1> } @llvm.uadd.with.overflow.v4i128(<4 x i128>, <4 x i128>)
declare i24 @llvm.vector.reduce.or.v3i24(<3 x i24>)
declare i128 @llvm.usub.sat.i128(i128, i128)
declare i128 @llvm.smax.i128(i128, i128)
declare <4 x i128> @llvm.ctlz.v4i128(<4 x i128>, i1)
declare i128 @llvm.bitreverse.i128(i128)
declare i128 @llvm.ssub.sat.i128(i128, i128)
declare { <4 x i128>, <4 x i1> } @llvm.usub.with.overflow.v4i128(<4 x i128>, <4 x i128>)
