; Instruction selection fails on a comparison of i128.
; Made by a random IR generator. Try: reduce inputs/cannot-select.ll
target triple = "aarch64"

define void @f(i16 %a0, ptr %a1, ptr %a2) {
b0:
  %v1 = load <3 x i8>, ptr %a1
  %v2 = icmp ne <3 x i8> %v1, %v1
  %v3 = extractelement <3 x i8> %v1, i32 1
  %v4 = load fp128, ptr %a1
  %v5 = frem nnan fp128 %v4, zeroinitializer
  %v6 = insertelement <3 x i8> %v1, i8 %v3, i32 2
  %v7 = freeze i16 %a0
  %v8 = load i128, ptr %a1
  %v9 = getelementptr i8, ptr %a1, i128 %v8
  %v10 = load i7, ptr %a2
  %v11 = mul i7 %v10, 1
  %v12 = xor i128 %v8, %v8
  %v13 = add nsw i16 %a0, 1
  %v14 = extractelement <3 x i8> %v6, i32 0
  %v15 = load <4 x i8>, ptr %v9
  %v16 = and <4 x i8> %v15, %v15
  %v17 = load <1 x fp128>, ptr %v9
  %v18 = frem nnan <1 x fp128> %v17, %v17
  %v19 = call i128 @llvm.fshl.i128(i128 127, i128 %v12, i128 %v8)
  %v20 = fadd nnan <1 x fp128> %v18, %v17
  %v21 = ashr i8 %v3, 3
  %v22 = mul i7 %v10, 3
  %v23 = uitofp i16 %a0 to fp128
  %v24 = insertelement <4 x i8> %v15, i8 %v3, i32 2
  store <1 x fp128> %v17, ptr %a1
  store <3 x i1> %v2, ptr %a2
  %v25 = insertelement <4 x i8> %v15, i8 %v3, i128 %v8
  %v26 = mul nsw <4 x i8> %v25, %v15
  %v27 = extractelement <4 x i8> %v15, i32 0
  %v28 = trunc i128 %v12 to i8
  %v29 = shufflevector <3 x i8> %v1, <3 x i8> zeroinitializer, <3 x i32> <i32 5, i32 5, i32 1>
  %v30 = lshr i7 %v10, %v10
  %v31 = trunc <4 x i8> %v16 to <4 x i7>
  %v32 = trunc <3 x i8> %v1 to <3 x i7>
  %v33 = insertelement <3 x i8> %v29, i8 %v27, i32 2
  %v34 = add i16 %v7, %v13
  %v35 = fcmp uno fp128 %v4, %v4
  %v36 = freeze <1 x fp128> %v17
  %v37 = call i16 @llvm.uadd.sat.i16(i16 %a0, i16 -1)
  %v38 = call i7 @llvm.smax.i7(i7 %v11, i7 %v11)
  %v39 = call i8 @llvm.sadd.sat.i8(i8 -1, i8 %v14)
  %v40 = insertelement <4 x i8> %v25, i8 %v28, i32 1
  %v41 = shufflevector <3 x i8> %v33, <3 x i8> %v29, <3 x i32> <i32 2, i32 2, i32 4>
  %v42 = freeze i1 %v35
  %v43 = urem <3 x i8> %v41, %v6
  %v44 = call <4 x i8> @llvm.fshr.v4i8(<4 x i8> zeroinitializer, <4 x i8> zeroinitializer, <4 x i8> %v40)
  %v45 = icmp eq i8 %v39, 0
  %v46 = freeze <3 x i7> %v32
  %v47 = call <1 x fp128> @llvm.fabs.v1f128(<1 x fp128> %v20)
  %v48 = fptoui fp128 %v4 to i128
  %v49 = call i16 @llvm.usub.sat.i16(i16 3, i16 %v13)
  %v50 = fmul fp128 %v4, %v23
  %v51 = fcmp uno <1 x fp128> %v36, %v36
  %v52 = select i1 %v35, i7 %v30, i7 %v11
  %v53 = call i7 @llvm.fshr.i7(i7 %v38, i7 %v10, i7 %v52)
  %v54 = shufflevector <3 x i8> %v33, <3 x i8> %v43, <3 x i32> <i32 1, i32 2, i32 5>
  %v55 = fcmp ult <1 x fp128> %v17, %v47
  %v56 = call fp128 @llvm.maximum.f128(fp128 %v50, fp128 %v4)
  %v57 = or <3 x i8> %v41, zeroinitializer
  %v58 = udiv i128 %v48, %v19
  %v59 = call i128 @llvm.fshl.i128(i128 %v58, i128 %v19, i128 %v48)
  %v60 = insertelement <4 x i8> %v44, i8 %v39, i32 3
  %v61 = select i1 %v45, <3 x i8> %v57, <3 x i8> %v43
  %v62 = getelementptr i16, ptr %v9, i16 -1
  %v63 = zext i16 %v49 to i128
  %v64 = and i7 %v30, %v38
  %v65 = fptosi <1 x fp128> %v36 to <1 x i128>
  %v66 = sitofp i128 %v58 to fp128
  %v67 = load i7, ptr %a1
  %v68 = getelementptr i8, ptr %a2, i7 3
  %v69 = select i1 %v35, i7 %v67, i7 %v64
  %v70 = extractelement <4 x i8> %v40, i32 3
  %v71 = icmp sgt i16 %v34, 15
  %v72 = call <3 x i8> @llvm.smin.v3i8(<3 x i8> %v61, <3 x i8> %v43)
  %v73 = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %v15, i1 false)
  %v74 = sub i8 %v70, %v28
  %v75 = call fp128 @llvm.copysign.f128(fp128 %v4, fp128 %v50)
  %v76 = trunc i128 %v8 to i7
  %v77 = call i7 @llvm.umax.i7(i7 %v76, i7 1)
  %v78 = fcmp uno <1 x fp128> %v36, %v18
  %v79 = sext <4 x i8> %v73 to <4 x i128>
  %v80 = add i8 %v39, 1
  %v81 = extractelement <3 x i8> %v72, i32 0
  %v82 = call <3 x i8> @llvm.bitreverse.v3i8(<3 x i8> %v29)
  %v83 = call { i7, i1 } @llvm.smul.with.overflow.i7(i7 %v77, i7 %v67)
  %v84 = extractvalue { i7, i1 } %v83, 0
  %v85 = extractvalue { i7, i1 } %v83, 1
  %v86 = call i7 @llvm.umin.i7(i7 %v77, i7 3)
  %v87 = call i8 @llvm.vector.reduce.and.v3i8(<3 x i8> %v82)
  %v88 = freeze <4 x i8> %v60
  %v89 = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %v87, i8 %v74)
  %v90 = extractvalue { i8, i1 } %v89, 0
  %v91 = extractvalue { i8, i1 } %v89, 1
  %v92 = freeze <1 x i128> %v65
  %v93 = call <4 x i8> @llvm.abs.v4i8(<4 x i8> %v44, i1 false)
  %v94 = frem fp128 %v66, %v56
  %v95 = mul nsw i128 %v63, %v63
  %v96 = icmp sgt i7 %v84, 1
  %v97 = shufflevector <3 x i8> %v82, <3 x i8> %v61, <3 x i32> <i32 5, i32 3, i32 2>
  %v98 = select <3 x i1> %v2, <3 x i8> %v82, <3 x i8> <i8 1, i8 1, i8 1>
  %v99 = call { i16, i1 } @llvm.uadd.with.overflow.i16(i16 %v7, i16 %a0)
  %v100 = extractvalue { i16, i1 } %v99, 0
  %v101 = extractvalue { i16, i1 } %v99, 1
  %v102 = sext <3 x i8> %v98 to <3 x i128>
  %v103 = icmp sgt i8 %v80, 0
  %v104 = call i16 @llvm.uadd.sat.i16(i16 %v49, i16 %v100)
  %v105 = call i8 @llvm.smax.i8(i8 %v21, i8 1)
  %v106 = getelementptr i7, ptr %v68, i16 %a0
  %v107 = call <1 x fp128> @llvm.fabs.v1f128(<1 x fp128> %v47)
  %v108 = sub i8 %v87, 1
  %v109 = getelementptr i8, ptr %v9, i7 3
  %v110 = select <3 x i1> %v2, <3 x i8> %v61, <3 x i8> %v97
  %v111 = fcmp oeq <1 x fp128> %v17, <fp128 zeroinitializer>
  %v112 = freeze <1 x fp128> %v17
  %v113 = sext i8 %v74 to i128
  %v114 = select i1 %v101, i16 %a0, i16 %v37
  %v115 = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %v40, i1 false)
  %v116 = insertelement <4 x i8> %v115, i8 %v108, i32 0
  %v117 = icmp ult i16 %v100, 15
  %v118 = insertelement <3 x i8> %v43, i8 %v108, i32 0
  %v119 = sext <3 x i8> %v98 to <3 x i128>
  %v120 = fdiv nnan fp128 %v50, %v50
  %v121 = load i16, ptr %v9
  %v122 = trunc i128 %v63 to i7
  %v123 = icmp sgt i7 %v64, %v122
  %v124 = or <3 x i8> %v97, <i8 0, i8 0, i8 0>
  %v125 = fptoui fp128 %v94 to i8
  %v126 = call { <4 x i8>, <4 x i1> } @llvm.usub.with.overflow.v4i8(<4 x i8> %v115, <4 x i8> %v93)
  %v127 = extractvalue { <4 x i8>, <4 x i1> } %v126, 0
  %v128 = extractvalue { <4 x i8>, <4 x i1> } %v126, 1
  %v129 = call { <4 x i8>, <4 x i1> } @llvm.sadd.with.overflow.v4i8(<4 x i8> %v60, <4 x i8> %v115)
  %v130 = extractvalue { <4 x i8>, <4 x i1> } %v129, 0
  %v131 = extractvalue { <4 x i8>, <4 x i1> } %v129, 1
  %v132 = srem i8 %v108, 0
  %v133 = call <1 x fp128> @llvm.sqrt.v1f128(<1 x fp128> %v112)
  %v134 = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> %v118)
  %v135 = call i128 @llvm.fshr.i128(i128 %v59, i128 %v19, i128 1)
  %v136 = sext <3 x i8> %v82 to <3 x i128>
  %v137 = load <3 x i8>, ptr %a1
  %v138 = getelementptr i8, ptr %v106, i16 %v104
  %v139 = freeze i1 %v103
  %v140 = call i8 @llvm.cttz.i8(i8 %v134, i1 true)
  %v141 = call <3 x i8> @llvm.ctlz.v3i8(<3 x i8> %v118, i1 true)
  %v142 = select i1 %v117, i7 2, i7 6
  %v143 = call { i16, i1 } @llvm.usub.with.overflow.i16(i16 %v37, i16 %v7)
  %v144 = extractvalue { i16, i1 } %v143, 0
  %v145 = extractvalue { i16, i1 } %v143, 1
  %v146 = sub nuw i16 %v144, 7
  %v147 = load i24, ptr %v106
  %v148 = bitcast i24 %v147 to <3 x i8>
  %v149 = icmp eq i16 %v144, %v121
  %v150 = call <1 x fp128> @llvm.copysign.v1f128(<1 x fp128> %v47, <1 x fp128> %v107)
  %v151 = shufflevector <4 x i8> %v130, <4 x i8> %v127, <4 x i32> <i32 1, i32 4, i32 5, i32 1>
  %v152 = insertelement <4 x i8> %v26, i8 %v108, i32 0
  %v153 = extractelement <3 x i8> %v148, i32 2
  %v154 = getelementptr i16, ptr %v106, i7 %v67
  %v155 = call fp128 @llvm.sqrt.f128(fp128 %v75)
  %v156 = xor <4 x i8> %v152, %v127
  %v157 = select i1 %v139, i8 %v132, i8 0
  %v158 = shl nuw i128 %v113, 127
  %v159 = sext i8 %v125 to i128
  %v160 = shufflevector <3 x i8> %v41, <3 x i8> %v148, <3 x i32> <i32 5, i32 3, i32 4>
  %v161 = zext <4 x i8> %v156 to <4 x i128>
  %v162 = extractelement <4 x i8> %v156, i32 2
  store <1 x i1> %v51, ptr %v62
  %v163 = xor i128 %v159, %v158
  %v164 = insertelement <3 x i8> %v43, i8 %v157, i32 1
  store i16 %v100, ptr %v9
  %v165 = mul nsw <4 x i8> %v44, <i8 -1, i8 7, i8 0, i8 7>
  %v166 = icmp eq i16 %v100, %v146
  %v167 = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %v116, i1 false)
  %v168 = call i128 @llvm.abs.i128(i128 %v163, i1 false)
  %v169 = fcmp ogt fp128 %v155, %v56
  %v170 = icmp eq <3 x i8> %v164, %v137
  %v171 = select i1 %v169, i16 %v100, i16 %v104
  %v172 = icmp ne i7 %v142, 7
  %v173 = call i128 @llvm.sadd.sat.i128(i128 %v113, i128 %v163)
  %v174 = extractelement <3 x i8> %v160, i7 %v86
  store <4 x i128> %v79, ptr %v154
  %v175 = select i1 %v139, i128 %v168, i128 %v173
  %v176 = select i1 %v166, i7 %v84, i7 %v86
  %v177 = select i1 %v172, i16 %v146, i16 %v171
  %v178 = shufflevector <4 x i8> %v156, <4 x i8> %v165, <4 x i32> <i32 7, i32 2, i32 4, i32 5>
  %v179 = shufflevector <4 x i8> %v178, <4 x i8> <i8 7, i8 7, i8 7, i8 7>, <4 x i32> <i32 0, i32 6, i32 5, i32 0>
  %v180 = select i1 %v169, i16 %v144, i16 %v146
  %v181 = call <4 x i8> @llvm.abs.v4i8(<4 x i8> %v178, i1 true)
  %v182 = trunc i16 %v146 to i7
  %v183 = extractelement <4 x i8> %v181, i32 1
  %v184 = call fp128 @llvm.copysign.f128(fp128 %v94, fp128 %v120)
  %v185 = select i1 %v169, i16 %v177, i16 %v180
  %v186 = sub nuw i8 %v174, %v162
  %v187 = getelementptr i16, ptr %v106, i1 %v166
  %v188 = sext <4 x i8> %v179 to <4 x i16>
  %v189 = insertelement <4 x i8> %v181, i8 %v183, i32 3
  %v190 = insertelement <3 x i8> %v72, i8 %v162, i32 0
  %v191 = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %v174, i8 %v81)
  %v192 = extractvalue { i8, i1 } %v191, 0
  %v193 = extractvalue { i8, i1 } %v191, 1
  %v194 = icmp slt i8 %v192, %v192
  %v195 = extractelement <4 x i8> %v178, i32 0
  %v196 = shufflevector <3 x i8> %v190, <3 x i8> zeroinitializer, <3 x i32> <i32 2, i32 1, i32 4>
  store volatile i16 %v180, ptr %a2
  store volatile i16 %v185, ptr %a2
  store volatile <3 x i8> %v190, ptr %a2
  store volatile <3 x i8> %v196, ptr %a2
  store volatile <3 x i1> %v2, ptr %a2
  store volatile <3 x i1> %v170, ptr %a2
  store volatile i8 %v192, ptr %a2
  store volatile i8 %v195, ptr %a2
  store volatile fp128 %v155, ptr %a2
  store volatile fp128 %v184, ptr %a2
  store volatile i128 %v173, ptr %a2
  store volatile i128 %v175, ptr %a2
  store volatile i7 %v176, ptr %a2
  store volatile i7 %v182, ptr %a2
  store volatile <4 x i8> %v181, ptr %a2
  store volatile <4 x i8> %v189, ptr %a2
  store volatile <1 x fp128> %v133, ptr %a2
  store volatile <1 x fp128> %v150, ptr %a2
  store volatile <4 x i7> %v31, ptr %a2
  store volatile <3 x i7> %v32, ptr %a2
  store volatile <3 x i7> %v46, ptr %a2
  store volatile i1 %v193, ptr %a2
  store volatile i1 %v194, ptr %a2
  store volatile <1 x i1> %v78, ptr %a2
  store volatile <1 x i1> %v111, ptr %a2
  store volatile <1 x i128> %v65, ptr %a2
  store volatile <1 x i128> %v92, ptr %a2
  store volatile <4 x i128> %v79, ptr %a2
  store volatile <4 x i128> %v161, ptr %a2
  store volatile <3 x i128> %v119, ptr %a2
  store volatile <3 x i128> %v136, ptr %a2
  store volatile <4 x i1> %v128, ptr %a2
  store volatile <4 x i1> %v131, ptr %a2
  store volatile i24 %v147, ptr %a2
  store volatile <4 x i16> %v188, ptr %a2
  ret void
}

declare i128 @llvm.fshl.i128(i128, i128, i128)
declare i16 @llvm.uadd.sat.i16(i16, i16)
declare i7 @llvm.smax.i7(i7, i7)
declare i8 @llvm.sadd.sat.i8(i8, i8)
declare <4 x i8> @llvm.fshr.v4i8(<4 x i8>, <4 x i8>, <4 x i8>)
declare <1 x fp128> @llvm.fabs.v1f128(<1 x fp128>)
declare i16 @llvm.usub.sat.i16(i16, i16)
declare i7 @llvm.fshr.i7(i7, i7, i7)
declare fp128 @llvm.maximum.f128(fp128, fp128)
declare <3 x i8> @llvm.smin.v3i8(<3 x i8>, <3 x i8>)
declare <4 x i8> @llvm.ctlz.v4i8(<4 x i8>, i1)
declare fp128 @llvm.copysign.f128(fp128, fp128)
declare i7 @llvm.umax.i7(i7, i7)
declare <3 x i8> @llvm.bitreverse.v3i8(<3 x i8>)
declare { i7, i1 } @llvm.smul.with.overflow.i7(i7, i7)
declare i7 @llvm.umin.i7(i7, i7)
declare i8 @llvm.vector.reduce.and.v3i8(<3 x i8>)
declare { i8, i1 } @llvm.smul.with.overflow.i8(i8, i8)
declare <4 x i8> @llvm.abs.v4i8(<4 x i8>, i1)
declare { i16, i1 } @llvm.uadd.with.overflow.i16(i16, i16)
declare i8 @llvm.smax.i8(i8, i8)
declare { <4 x i8>, <4 x i1> } @llvm.usub.with.overflow.v4i8(<4 x i8>, <4 x i8>)
declare { <4 x i8>, <4 x i1> } @llvm.sadd.with.overflow.v4i8(<4 x i8>, <4 x i8>)
declare <1 x fp128> @llvm.sqrt.v1f128(<1 x fp128>)
declare i8 @llvm.vector.reduce.add.v3i8(<3 x i8>)
declare i128 @llvm.fshr.i128(i128, i128, i128)
declare i8 @llvm.cttz.i8(i8, i1)
declare <3 x i8> @llvm.ctlz.v3i8(<3 x i8>, i1)
declare { i16, i1 } @llvm.usub.with.overflow.i16(i16, i16)
declare <1 x fp128> @llvm.copysign.v1f128(<1 x fp128>, <1 x fp128>)
declare fp128 @llvm.sqrt.f128(fp128)
declare i128 @llvm.abs.i128(i128, i1)
declare i128 @llvm.sadd.sat.i128(i128, i128)
declare { i8, i1 } @llvm.uadd.with.overflow.i8(i8, i8)
