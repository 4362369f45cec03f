; DAGTypeLegalizer::RemapId overflows the stack.
; Made by a random IR generator. Try: reduce inputs/remapid.ll --oracle remapid
target triple = "aarch64"

define void @f(i16 %a0, <4 x i16> %a1, i16 %a2, i16 %a3, ptr %a4, ptr %a5) {
b0:
  %v1 = extractelement <4 x i16> %a1, i32 0
  %v2 = extractelement <4 x i16> %a1, i16 %v1
  %v3 = udiv i32 0, 0
  %v4 = sub nuw <4 x i16> %a1, %a1
  %v5 = xor <4 x i16> %a1, %a1
  %v6 = shl i16 %v1, %v1
  %v7 = extractelement <4 x i16> %a1, i16 %a3
  %v8 = extractelement <4 x i16> %v4, i16 %v2
  %v9 = load i16, ptr %a4
  store i32 %v3, ptr %a5
  %v10 = extractelement <4 x i16> %v5, i16 %v6
  %v11 = udiv i16 %v8, %v8
  %v12 = extractelement <4 x i16> %v4, i32 1
  %v13 = extractelement <4 x i16> %a1, i16 %v11
  %v14 = lshr i16 %v10, %v9
  %v15 = or i32 %v3, %v3
  store <4 x i16> %v5, ptr %a4
  %v16 = extractelement <4 x i16> %a1, i32 0
  %v17 = insertelement <4 x i16> %a1, i16 %v16, i16 %v16
  %v18 = insertelement <4 x i16> zeroinitializer, i16 %v12, i16 %v16
  %v19 = extractelement <4 x i16> %v18, i32 %v15
  %v20 = insertelement <4 x i16> zeroinitializer, i16 %v14, i32 0
  %v21 = xor <4 x i16> %a1, %a1
  store i32 %v3, ptr %a5
  store i16 %v12, ptr %a4
  %v22 = extractelement <4 x i16> %v18, i16 %v16
  %v23 = extractelement <4 x i16> %a1, i16 %v22
  %v24 = insertelement <4 x i16> %v21, i16 %v19, i32 1
  %v25 = or i16 %v19, %v22
  %v26 = udiv i32 %v3, %v3
  %v27 = extractelement <4 x i16> %v21, i16 %a0
  store i16 %v25, ptr %a4
  store i32 %v26, ptr %a4
  %v28 = extractelement <4 x i16> %v24, i32 1
  store <4 x i16> %v21, ptr %a4
  %v29 = insertelement <4 x i16> %v24, i16 %v28, i16 %v27
  %v30 = urem i16 %v16, %v16
  %v31 = sdiv i16 %v30, %v30
  %v32 = insertelement <4 x i16> %v24, i16 %v31, i32 2
  %v33 = extractelement <4 x i16> %v32, i32 0
  %v34 = extractelement <4 x i16> %v32, i16 %v33
  %v35 = and i16 %v30, %v30
  %v36 = sdiv i16 %v34, %v34
  %v37 = extractelement <4 x i16> %v24, i32 2
  store i16 %v37, ptr %a5
  store i16 %v37, ptr %a4
  %v38 = insertelement <4 x i16> %v32, i16 %v19, i32 0
  %v39 = extractelement <4 x i16> %v32, i16 %v34
  %v40 = shl nuw i16 %v39, -1
  %v41 = extractelement <4 x i16> %v38, i32 2
  %v42 = extractelement <4 x i16> %v29, i16 %v39
  %v43 = extractelement <4 x i16> %v24, i32 2
  %v44 = sub nuw i16 %v43, 0
  store <4 x i16> %v32, ptr %a5
  %v45 = lshr i32 %v15, %v15
  %v46 = extractelement <4 x i16> %v38, i32 2
  %v47 = add nsw <4 x i16> %v20, %v20
  %v48 = sub nsw <4 x i16> %v29, %v29
  %v49 = and <4 x i16> %v32, %v24
  %v50 = extractelement <4 x i16> %v32, i32 0
  %v51 = urem <4 x i16> %v47, %v47
  store i16 %v44, ptr %a4
  %v52 = srem i16 %v46, %v46
  %v53 = extractelement <4 x i16> %v48, i16 %v50
  %v54 = extractelement <4 x i16> %v47, i32 2
  store i16 %v52, ptr %a4
  %v55 = extractelement <4 x i16> %v32, i16 %v46
  %v56 = insertelement <4 x i16> %v51, i16 %v52, i32 1
  %v57 = xor i16 %v55, %v55
  %v58 = extractelement <4 x i16> %v49, i16 %v57
  %v59 = insertelement <4 x i16> %v51, i16 %v54, i16 %v57
  %v60 = extractelement <4 x i16> %v18, i16 %v57
  %v61 = insertelement <4 x i16> %v59, i16 %v55, i16 %v55
  %v62 = extractelement <4 x i16> %v56, i32 2
  %v63 = extractelement <4 x i16> %v59, i16 %v62
  %v64 = lshr i32 %v3, %v26
  %v65 = extractelement <4 x i16> %v56, i16 %v52
  %v66 = udiv i32 %v3, %v45
  %v67 = extractelement <4 x i16> %v51, i16 %v65
  %v68 = add nsw i32 %v66, %v66
  %v69 = ashr <4 x i16> %v61, zeroinitializer
  %v70 = udiv i16 %v63, %v63
  %v71 = urem <4 x i16> %v69, %v69
  %v72 = extractelement <4 x i16> %v71, i16 %v70
  %v73 = extractelement <4 x i16> %v61, i32 0
  %v74 = insertelement <4 x i16> zeroinitializer, i16 %v73, i32 3
  %v75 = mul i16 %v73, %v73
  %v76 = lshr i16 %v75, %v75
  %v77 = extractelement <4 x i16> %v61, i16 %v73
  store i16 %v77, ptr %a4
  %v78 = insertelement <4 x i16> %v71, i16 %v76, i16 %v77
  %v79 = extractelement <4 x i16> %v51, i32 0
  %v80 = extractelement <4 x i16> %v78, i16 %v77
  %v81 = extractelement <4 x i16> %v78, i32 0
  %v82 = extractelement <4 x i16> %v71, i16 %v81
  %v83 = extractelement <4 x i16> %v78, i32 0
  %v84 = extractelement <4 x i16> %v74, i16 %v73
  %v85 = extractelement <4 x i16> %v78, i16 %v84
  %v86 = insertelement <4 x i16> %v74, i16 %v77, i16 %v85
  store <4 x i16> %v71, ptr %a4
  %v87 = extractelement <4 x i16> %v59, i16 %v84
  %v88 = add i16 %v85, %v85
  %v89 = extractelement <4 x i16> %v86, i32 0
  %v90 = insertelement <4 x i16> zeroinitializer, i16 %v84, i16 %v89
  %v91 = extractelement <4 x i16> %v71, i32 0
  %v92 = extractelement <4 x i16> %v78, i16 %v83
  %v93 = extractelement <4 x i16> %v90, i16 %v92
  %v94 = extractelement <4 x i16> %v48, i16 %v88
  store i32 %v68, ptr %a5
  %v95 = extractelement <4 x i16> %v86, i16 %v89
  %v96 = shl i16 %v95, %v95
  %v97 = insertelement <4 x i16> zeroinitializer, i16 %v94, i32 3
  %v98 = extractelement <4 x i16> %v86, i16 %v94
  %v99 = extractelement <4 x i16> %v97, i16 %v96
  %v100 = insertelement <4 x i16> %v90, i16 1, i32 2
  %v101 = extractelement <4 x i16> %v100, i16 %v94
  %v102 = extractelement <4 x i16> %v78, i16 %v99
  %v103 = udiv <4 x i16> %v100, %v100
  %v104 = extractelement <4 x i16> %v97, i16 %v102
  %v105 = extractelement <4 x i16> %v97, i16 %v102
  %v106 = extractelement <4 x i16> %v86, i16 %v105
  %v107 = extractelement <4 x i16> %v103, i32 0
  %v108 = extractelement <4 x i16> %v103, i16 %v99
  %v109 = udiv i16 %v108, %v108
  %v110 = extractelement <4 x i16> %v97, i32 0
  %v111 = urem i16 %v110, %v110
  %v112 = sdiv <4 x i16> %v103, %v78
  %v113 = urem <4 x i16> %v112, %v112
  %v114 = ashr i16 %v111, %v110
  %v115 = srem i16 %v111, %v111
  %v116 = extractelement <4 x i16> %v78, i16 %v101
  %v117 = extractelement <4 x i16> %v112, i32 0
  %v118 = extractelement <4 x i16> %v103, i16 %v115
  %v119 = extractelement <4 x i16> %v97, i32 0
  %v120 = insertelement <4 x i16> %v103, i16 2, i16 %v106
  %v121 = insertelement <4 x i16> %v90, i16 %v118, i16 %v118
  store i16 %v119, ptr %a5
  store i16 %v119, ptr %a4
  store i32 %v15, ptr %a4
  %v122 = insertelement <4 x i16> <i16 15, i16 15, i16 15, i16 15>, i16 %v119, i32 0
  %v123 = extractelement <4 x i16> %v120, i32 0
  %v124 = extractelement <4 x i16> %v121, i16 %v119
  %v125 = extractelement <4 x i16> %v120, i16 %v124
  %v126 = and i16 %v123, %v123
  store <4 x i16> %v121, ptr %a4
  %v127 = extractelement <4 x i16> %v120, i32 %v66
  %v128 = insertelement <4 x i16> %v113, i16 %v127, i16 %v125
  %v129 = extractelement <4 x i16> %v113, i16 %v124
  %v130 = extractelement <4 x i16> %v112, i32 0
  %v131 = extractelement <4 x i16> %v113, i16 %v124
  %v132 = load i16, ptr %a4
  %v133 = mul i16 %v109, %v132
  %v134 = insertelement <4 x i16> %v103, i16 %v125, i16 %v132
  %v135 = extractelement <4 x i16> %v112, i16 %v133
  %v136 = mul <4 x i16> %v134, %v134
  %v137 = extractelement <4 x i16> %v128, i16 %v126
  %v138 = xor i32 %v45, -1
  %v139 = urem <4 x i16> %v136, %v136
  %v140 = add nuw i16 %v135, %v135
  %v141 = insertelement <4 x i16> %v139, i16 %v140, i16 %v140
  %v142 = insertelement <4 x i16> zeroinitializer, i16 %v135, i32 0
  %v143 = srem <4 x i16> %v142, %v142
  %v144 = extractelement <4 x i16> %v112, i32 0
  %v145 = udiv i16 %v133, %v133
  %v146 = insertelement <4 x i16> %v143, i16 %v137, i16 %v145
  %v147 = load i16, ptr %a5
  %v148 = urem <4 x i16> %v134, %v134
  %v149 = insertelement <4 x i16> %v148, i16 %v147, i16 %v147
  %v150 = udiv i32 %v66, 31
  %v151 = udiv i16 %v140, %v140
  %v152 = insertelement <4 x i16> %v148, i16 3, i16 %v137
  %v153 = srem i32 %v64, %v64
  %v154 = extractelement <4 x i16> %v152, i16 %v144
  %v155 = insertelement <4 x i16> %v152, i16 %v140, i16 %v154
  %v156 = extractelement <4 x i16> %v149, i32 0
  %v157 = urem i16 %v151, %v156
  %v158 = load i16, ptr %a5
  %v159 = urem i16 -1, %v158
  %v160 = extractelement <4 x i16> %v141, i32 1
  %v161 = mul nuw <4 x i16> %v155, %v155
  %v162 = extractelement <4 x i16> %v155, i16 %v147
  store i32 %v138, ptr %a4
  %v163 = extractelement <4 x i16> %v148, i16 %v157
  %v164 = extractelement <4 x i16> %v161, i16 %v163
  %v165 = udiv i16 %v164, %v164
  %v166 = extractelement <4 x i16> %v161, i16 %v165
  %v167 = urem i16 %v151, %v151
  %v168 = extractelement <4 x i16> %v161, i32 %v153
  store i32 %v153, ptr %a4
  %v169 = udiv <4 x i16> %v152, <i16 0, i16 0, i16 0, i16 0>
  store <4 x i16> %v143, ptr %a4
  %v170 = srem i16 %v166, %v167
  %v171 = lshr i16 %v170, %v170
  %v172 = extractelement <4 x i16> %v169, i32 1
  %v173 = udiv <4 x i16> %v152, %v149
  %v174 = and i32 %v153, %v153
  store i32 %v174, ptr %a4
  %v175 = extractelement <4 x i16> %v169, i16 %v172
  %v176 = or i16 %v168, %v168
  %v177 = extractelement <4 x i16> %v173, i16 %v170
  store volatile i16 %v176, ptr %a5
  store volatile i16 %v177, ptr %a5
  store volatile <4 x i16> %v169, ptr %a5
  store volatile <4 x i16> %v173, ptr %a5
  store volatile i32 %v153, ptr %a5
  store volatile i32 %v174, ptr %a5
  ret void
}


