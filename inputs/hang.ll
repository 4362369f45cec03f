; SystemZ's instruction selection never ends.
; Made by a random IR generator. Try: reduce inputs/hang.ll --oracle hang
target triple = "s390x"

define void @f(bfloat %a0, <4 x i8> %a1, <4 x i8> %a2, <1 x i1> %a3, ptr %a4, ptr %a5) "target-features"="+vector" {
b0:
  %v1 = load i1, ptr %a4
  %v2 = call i1 @llvm.smax.i1(i1 %v1, i1 %v1)
  %v3 = icmp ne <4 x i8> %a1, %a1
  %v4 = zext <1 x i1> %a3 to <1 x i24>
  %v5 = shufflevector <4 x i8> %a1, <4 x i8> %a1, <4 x i32> <i32 5, i32 1, i32 1, i32 2>
  store <1 x i24> %v4, ptr %a4
  %v6 = freeze <4 x i1> %v3
  %v7 = sext <1 x i1> %a3 to <1 x i24>
  %v8 = sext i1 %v1 to i24
  %v9 = load i8, ptr %a5
  %v10 = srem i8 %v9, %v9
  %v11 = extractelement <1 x i1> %a3, i8 %v10
  %v12 = and <1 x i1> %a3, %a3
  %v13 = icmp eq i8 %v9, 0
  %v14 = insertelement <1 x i1> %a3, i1 %v1, i32 0
  %v15 = extractelement <1 x i1> %a3, i8 %v10
  %v16 = insertelement <4 x i8> %a1, i8 %v9, i32 0
  %v17 = call i8 @llvm.uadd.sat.i8(i8 %v9, i8 %v10)
  %v18 = mul nsw i1 %v1, %v15
  %v19 = insertelement <1 x i1> %a3, i1 %v18, i1 %v1
  %v20 = sub nsw i24 %v8, 0
  %v21 = shufflevector <1 x i1> %a3, <1 x i1> <i1 false>, <1 x i32> <i32 0>
  %v22 = icmp ugt i24 %v20, %v20
  %v23 = extractelement <4 x i8> %a1, i32 2
  %v24 = call i8 @llvm.fshl.i8(i8 %v10, i8 %v23, i8 %v9)
  %v25 = shufflevector <4 x i8> %v16, <4 x i8> %v16, <4 x i32> <i32 2, i32 2, i32 6, i32 4>
  store bfloat %a0, ptr %a5
  %v26 = mul nsw i24 %v8, %v8
  %v27 = insertelement <1 x i1> %v21, i1 %v13, i32 0
  %v28 = add nuw i8 %v9, %v17
  %v29 = call <4 x i8> @llvm.usub.sat.v4i8(<4 x i8> %a1, <4 x i8> %v25)
  %v30 = select i1 %v22, i24 %v26, i24 %v8
  %v31 = select i1 %v22, i24 %v8, i24 %v8
  %v32 = shufflevector <4 x i8> %v16, <4 x i8> <i8 7, i8 7, i8 7, i8 7>, <4 x i32> <i32 1, i32 0, i32 0, i32 6>
  %v33 = icmp ult <4 x i8> %v32, %v29
  %v34 = icmp ne <4 x i8> %a2, %v32
  %v35 = shufflevector <4 x i8> %v25, <4 x i8> zeroinitializer, <4 x i32> <i32 5, i32 3, i32 1, i32 1>
  %v36 = call i1 @llvm.vector.reduce.xor.v1i1(<1 x i1> %v27)
  %v37 = insertelement <1 x i1> %v27, i1 %v36, i32 0
  %v38 = select i1 %v36, i1 %v18, i1 %v22
  %v39 = extractelement <4 x i8> %v32, i32 0
  %v40 = extractelement <4 x i8> %v35, i32 3
  %v41 = lshr i24 %v8, %v30
  %v42 = call i24 @llvm.bitreverse.i24(i24 %v41)
  %v43 = zext i1 %v15 to i24
  %v44 = shufflevector <4 x i8> %v16, <4 x i8> %v25, <4 x i32> <i32 7, i32 1, i32 5, i32 3>
  %v45 = insertelement <4 x i8> %v32, i8 %v9, i32 0
  %v46 = call i8 @llvm.fshl.i8(i8 %v39, i8 %v28, i8 %v40)
  %v47 = lshr <1 x i1> %v37, %v12
  %v48 = icmp sgt i24 %v31, 0
  %v49 = and i24 %v43, %v43
  %v50 = load <1 x i1>, ptr %a4
  %v51 = sub nsw i24 %v49, 0
  %v52 = srem <4 x i8> %v32, zeroinitializer
  %v53 = or i24 %v43, 0
  %v54 = call bfloat @llvm.sqrt.bf16(bfloat %a0)
  %v55 = lshr <1 x i1> %v50, %v50
  %v56 = call <1 x i1> @llvm.smin.v1i1(<1 x i1> %v47, <1 x i1> <i1 false>)
  %v57 = trunc i24 %v53 to i1
  %v58 = zext <1 x i1> %v37 to <1 x i8>
  %v59 = call { i24, i1 } @llvm.sadd.with.overflow.i24(i24 %v51, i24 %v53)
  %v60 = extractvalue { i24, i1 } %v59, 0
  %v61 = extractvalue { i24, i1 } %v59, 1
  %v62 = icmp ult <4 x i8> %v44, <i8 1, i8 1, i8 0, i8 7>
  %v63 = load i32, ptr %a4
  %v64 = bitcast i32 %v63 to <4 x i8>
  %v65 = shufflevector <4 x i8> %v52, <4 x i8> %v64, <4 x i32> <i32 3, i32 3, i32 6, i32 1>
  %v66 = insertelement <1 x i1> %a3, i1 %v38, i32 0
  %v67 = icmp sgt i24 %v53, 23
  %v68 = sext <4 x i8> %v65 to <4 x i24>
  %v69 = load <2 x bfloat>, ptr %a4
  %v70 = call <2 x bfloat> @llvm.maximum.v2bf16(<2 x bfloat> %v69, <2 x bfloat> %v69)
  %v71 = freeze <1 x i1> %v66
  %v72 = select <4 x i1> %v33, <4 x i8> %v45, <4 x i8> %v65
  %v73 = bitcast <1 x i1> %v71 to i1
  %v74 = udiv i1 %v57, %v73
  %v75 = bitcast <1 x i1> %v66 to i1
  %v76 = extractelement <1 x i1> %v71, i32 0
  %v77 = call <1 x i1> @llvm.abs.v1i1(<1 x i1> %v56, i1 false)
  %v78 = call <1 x i1> @llvm.ctpop.v1i1(<1 x i1> %v77)
  %v79 = shl i1 %v73, %v75
  %v80 = insertelement <4 x i8> <i8 7, i8 0, i8 7, i8 7>, i8 7, i32 3
  %v81 = fptosi bfloat %a0 to i24
  %v82 = call <1 x i1> @llvm.fshr.v1i1(<1 x i1> %v56, <1 x i1> %v78, <1 x i1> %v56)
  %v83 = shufflevector <1 x i1> %v78, <1 x i1> zeroinitializer, <1 x i32> <i32 1>
  %v84 = fptoui <2 x bfloat> %v69 to <2 x i24>
  %v85 = shufflevector <1 x i1> %v82, <1 x i1> %v47, <1 x i32> <i32 1>
  %v86 = getelementptr i24, ptr %a4, i1 %v79
  %v87 = call { i1, i1 } @llvm.umul.with.overflow.i1(i1 %v57, i1 %v79)
  %v88 = extractvalue { i1, i1 } %v87, 0
  %v89 = extractvalue { i1, i1 } %v87, 1
  %v90 = sext <1 x i1> %v56 to <1 x i8>
  %v91 = call <2 x bfloat> @llvm.fabs.v2bf16(<2 x bfloat> %v69)
  %v92 = sext <1 x i1> %v78 to <1 x i8>
  %v93 = zext i1 %v76 to i8
  %v94 = call <1 x i1> @llvm.smax.v1i1(<1 x i1> zeroinitializer, <1 x i1> %v85)
  %v95 = call i24 @llvm.fshl.i24(i24 %v43, i24 1, i24 %v81)
  %v96 = extractelement <1 x i1> %v21, i32 0
  %v97 = extractelement <4 x i8> %v72, i32 0
  %v98 = fcmp oeq bfloat %a0, %a0
  %v99 = icmp sgt <4 x i8> %v65, %v72
  %v100 = call i1 @llvm.vector.reduce.xor.v1i1(<1 x i1> %v77)
  %v101 = extractelement <1 x i1> %v94, i32 0
  %v102 = call bfloat @llvm.maximum.bf16(bfloat %a0, bfloat %a0)
  %v103 = urem <4 x i8> %v16, %v72
  %v104 = call i8 @llvm.vector.reduce.umax.v4i8(<4 x i8> %v72)
  store bfloat %v102, ptr %a4
  %v105 = icmp eq i1 %v101, %v98
  %v106 = shufflevector <1 x i1> %v82, <1 x i1> %v94, <1 x i32> <i32 0>
  %v107 = trunc i24 %v60 to i1
  %v108 = call bfloat @llvm.minnum.bf16(bfloat %a0, bfloat %a0)
  %v109 = getelementptr i24, ptr %a4, i8 7
  %v110 = icmp eq i24 %v81, %v53
  %v111 = shufflevector <4 x i8> %v103, <4 x i8> %v103, <4 x i32> <i32 0, i32 1, i32 4, i32 1>
  %v112 = call <1 x i1> @llvm.ctlz.v1i1(<1 x i1> %v94, i1 true)
  %v113 = call i1 @llvm.bitreverse.i1(i1 %v110)
  %v114 = shufflevector <4 x i8> %v111, <4 x i8> <i8 7, i8 7, i8 7, i8 7>, <4 x i32> <i32 2, i32 2, i32 1, i32 7>
  %v115 = insertelement <1 x i1> %v106, i1 %v110, i32 0
  %v116 = fcmp uno <2 x bfloat> %v69, %v91
  %v117 = insertelement <1 x i1> %v115, i1 %v105, i32 0
  %v118 = call { <1 x i1>, <1 x i1> } @llvm.usub.with.overflow.v1i1(<1 x i1> %v83, <1 x i1> %v85)
  %v119 = extractvalue { <1 x i1>, <1 x i1> } %v118, 0
  %v120 = extractvalue { <1 x i1>, <1 x i1> } %v118, 1
  %v121 = call i8 @llvm.uadd.sat.i8(i8 %v39, i8 0)
  %v122 = lshr i8 %v93, 1
  %v123 = mul nsw i8 %v121, %v122
  %v124 = extractelement <1 x i1> %v120, i32 0
  %v125 = extractelement <1 x i1> %v85, i32 0
  %v126 = insertelement <4 x i8> %v44, i8 %v46, i32 0
  %v127 = shufflevector <4 x i8> %v126, <4 x i8> %v29, <4 x i32> <i32 1, i32 5, i32 1, i32 4>
  %v128 = lshr <4 x i8> %v127, %v114
  %v129 = icmp slt i1 %v125, true
  %v130 = bitcast <1 x i1> %v115 to i1
  %v131 = extractelement <1 x i1> %v83, i32 0
  store <4 x i24> %v68, ptr %a4
  store <1 x i8> %v58, ptr %v109
  %v132 = load <2 x i8>, ptr %v109
  %v133 = sitofp <2 x i8> %v132 to <2 x bfloat>
  %v134 = extractelement <4 x i8> %v128, i32 0
  %v135 = or i24 %v49, %v81
  %v136 = uitofp <2 x i1> %v116 to <2 x bfloat>
  %v137 = call <2 x bfloat> @llvm.minnum.v2bf16(<2 x bfloat> %v136, <2 x bfloat> %v136)
  %v138 = icmp ne <1 x i1> %v115, <i1 false>
  %v139 = sitofp <2 x i24> %v84 to <2 x bfloat>
  store <2 x i24> %v84, ptr %a4
  %v140 = call <2 x bfloat> @llvm.maximum.v2bf16(<2 x bfloat> %v137, <2 x bfloat> %v69)
  %v141 = add nsw i8 %v123, %v97
  %v142 = bitcast <4 x i8> %v103 to i32
  %v143 = trunc <4 x i8> %v127 to <4 x i1>
  %v144 = shl <1 x i1> %v138, %v120
  %v145 = extractelement <1 x i1> %v144, i24 %v135
  %v146 = xor i8 %v123, 3
  %v147 = trunc i24 %v135 to i1
  %v148 = select <1 x i1> %v144, <1 x i1> zeroinitializer, <1 x i1> zeroinitializer
  %v149 = shufflevector <1 x i1> %v148, <1 x i1> %v144, <1 x i32> <i32 1>
  %v150 = icmp sgt i8 %v141, 7
  %v151 = bitcast <4 x i8> %v128 to i32
  %v152 = call <1 x i1> @llvm.ssub.sat.v1i1(<1 x i1> %v148, <1 x i1> %v138)
  %v153 = select <4 x i1> %v143, <4 x i8> %v128, <4 x i8> %v114
  %v154 = sext i1 %v124 to i24
  %v155 = call <1 x i1> @llvm.ctpop.v1i1(<1 x i1> %v138)
  %v156 = icmp slt <1 x i1> %v152, <i1 false>
  %v157 = extractelement <4 x i8> %v80, i32 0
  %v158 = insertelement <1 x i1> zeroinitializer, i1 %v130, i32 0
  %v159 = call <2 x bfloat> @llvm.fabs.v2bf16(<2 x bfloat> %v133)
  %v160 = zext <1 x i1> %v155 to <1 x i24>
  %v161 = bitcast <1 x i1> %v156 to i1
  %v162 = ashr i8 %v141, %v39
  %v163 = or <1 x i1> %v155, %v148
  %v164 = call <4 x i8> @llvm.abs.v4i8(<4 x i8> %v126, i1 true)
  %v165 = xor <4 x i8> %v153, %v153
  %v166 = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %v126, i1 false)
  %v167 = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %v166, i1 false)
  store bfloat %a0, ptr %a5
  %v168 = select i1 %v147, <4 x i8> %v153, <4 x i8> zeroinitializer
  %v169 = extractelement <4 x i8> %v128, i1 %v161
  %v170 = fptoui bfloat %v102 to i24
  %v171 = shufflevector <4 x i8> %v167, <4 x i8> %v167, <4 x i32> <i32 6, i32 6, i32 0, i32 6>
  %v172 = icmp slt <1 x i1> %v158, zeroinitializer
  %v173 = call i8 @llvm.abs.i8(i8 %v146, i1 false)
  %v174 = call <2 x bfloat> @llvm.sqrt.v2bf16(<2 x bfloat> %v140)
  %v175 = extractelement <1 x i1> %v148, i32 0
  %v176 = shufflevector <4 x i8> %v80, <4 x i8> %v171, <4 x i32> <i32 5, i32 2, i32 0, i32 1>
  %v177 = call i8 @llvm.umax.i8(i8 %v162, i8 %v141)
  %v178 = icmp ne <4 x i8> %v167, %v167
  %v179 = select i1 %v175, <1 x i1> %v172, <1 x i1> %v163
  %v180 = call <2 x bfloat> @llvm.sqrt.v2bf16(<2 x bfloat> %v140)
  %v181 = insertelement <4 x i8> %v165, i8 %v162, i32 3
  %v182 = fadd nnan bfloat %a0, %v54
  %v183 = or i8 %v169, %v169
  %v184 = xor i24 %v135, -1
  %v185 = sext i8 %v146 to i24
  %v186 = call i8 @llvm.vector.reduce.umax.v4i8(<4 x i8> %v168)
  %v187 = and i1 %v161, true
  %v188 = call i24 @llvm.usub.sat.i24(i24 %v154, i24 %v185)
  store <2 x i8> %v132, ptr %a5
  %v189 = shufflevector <1 x i1> %v152, <1 x i1> <i1 false>, <1 x i32> <i32 1>
  %v190 = call <4 x i8> @llvm.usub.sat.v4i8(<4 x i8> %v176, <4 x i8> %v181)
  %v191 = fcmp ogt bfloat %v102, %v182
  %v192 = shufflevector <1 x i1> %v158, <1 x i1> %v172, <1 x i32> <i32 1>
  %v193 = call <2 x bfloat> @llvm.floor.v2bf16(<2 x bfloat> %v140)
  store volatile bfloat %v108, ptr %a5
  store volatile bfloat %v182, ptr %a5
  store volatile <4 x i8> %v181, ptr %a5
  store volatile <4 x i8> %v190, ptr %a5
  store volatile <1 x i1> %v189, ptr %a5
  store volatile <1 x i1> %v192, ptr %a5
  store volatile i1 %v187, ptr %a5
  store volatile i1 %v191, ptr %a5
  store volatile <4 x i1> %v143, ptr %a5
  store volatile <4 x i1> %v178, ptr %a5
  store volatile <1 x i24> %v7, ptr %a5
  store volatile <1 x i24> %v160, ptr %a5
  store volatile i24 %v185, ptr %a5
  store volatile i24 %v188, ptr %a5
  store volatile i8 %v183, ptr %a5
  store volatile i8 %v186, ptr %a5
  store volatile <1 x i8> %v90, ptr %a5
  store volatile <1 x i8> %v92, ptr %a5
  store volatile i32 %v142, ptr %a5
  store volatile i32 %v151, ptr %a5
  store volatile <4 x i24> %v68, ptr %a5
  store volatile <2 x bfloat> %v180, ptr %a5
  store volatile <2 x bfloat> %v193, ptr %a5
  store volatile <2 x i24> %v84, ptr %a5
  store volatile <2 x i1> %v116, ptr %a5
  store volatile <2 x i8> %v132, ptr %a5
  ret void
}

declare i1 @llvm.smax.i1(i1, i1)
declare i8 @llvm.uadd.sat.i8(i8, i8)
declare i8 @llvm.fshl.i8(i8, i8, i8)
declare <4 x i8> @llvm.usub.sat.v4i8(<4 x i8>, <4 x i8>)
declare i1 @llvm.vector.reduce.xor.v1i1(<1 x i1>)
declare i24 @llvm.bitreverse.i24(i24)
declare bfloat @llvm.sqrt.bf16(bfloat)
declare <1 x i1> @llvm.smin.v1i1(<1 x i1>, <1 x i1>)
declare { i24, i1 } @llvm.sadd.with.overflow.i24(i24, i24)
declare <2 x bfloat> @llvm.maximum.v2bf16(<2 x bfloat>, <2 x bfloat>)
declare <1 x i1> @llvm.abs.v1i1(<1 x i1>, i1)
declare <1 x i1> @llvm.ctpop.v1i1(<1 x i1>)
declare <1 x i1> @llvm.fshr.v1i1(<1 x i1>, <1 x i1>, <1 x i1>)
declare { i1, i1 } @llvm.umul.with.overflow.i1(i1, i1)
declare <2 x bfloat> @llvm.fabs.v2bf16(<2 x bfloat>)
declare <1 x i1> @llvm.smax.v1i1(<1 x i1>, <1 x i1>)
declare i24 @llvm.fshl.i24(i24, i24, i24)
declare bfloat @llvm.maximum.bf16(bfloat, bfloat)
declare i8 @llvm.vector.reduce.umax.v4i8(<4 x i8>)
declare bfloat @llvm.minnum.bf16(bfloat, bfloat)
declare <1 x i1> @llvm.ctlz.v1i1(<1 x i1>, i1)
declare i1 @llvm.bitreverse.i1(i1)
declare { <1 x i1>, <1 x i1> } @llvm.usub.with.overflow.v1i1(<1 x i1>, <1 x i1>)
declare <2 x bfloat> @llvm.minnum.v2bf16(<2 x bfloat>, <2 x bfloat>)
declare <1 x i1> @llvm.ssub.sat.v1i1(<1 x i1>, <1 x i1>)
declare <4 x i8> @llvm.abs.v4i8(<4 x i8>, i1)
declare <4 x i8> @llvm.ctlz.v4i8(<4 x i8>, i1)
declare i8 @llvm.abs.i8(i8, i1)
declare <2 x bfloat> @llvm.sqrt.v2bf16(<2 x bfloat>)
declare i8 @llvm.umax.i8(i8, i8)
declare i24 @llvm.usub.sat.i24(i24, i24)
declare <2 x bfloat> @llvm.floor.v2bf16(<2 x bfloat>)
