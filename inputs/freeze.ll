; DAGCombiner::visitFREEZE touches a deleted node.
; Made by a random IR generator. Try: reduce inputs/freeze.ll --oracle freeze
target triple = "amdgcn"

define void @f(i32 %a0, i32 %a1, i32 %a2, i32 %a3, ptr %a4, ptr %a5) {
b0:
  %v1 = load <5 x i32>, ptr %a5
  %v2 = shufflevector <5 x i32> %v1, <5 x i32> %v1, <5 x i32> <i32 0, i32 1, i32 6, i32 0, i32 1>
  %v3 = add <5 x i32> %v1, %v1
  %v4 = sub i32 %a0, 1
  %v5 = extractelement <5 x i32> %v2, i32 %v4
  %v6 = insertelement <5 x i32> %v1, i32 %a3, i32 %a3
  %v7 = extractelement <5 x i32> %v1, i32 %v5
  %v8 = or <5 x i32> %v1, %v1
  %v9 = icmp sgt <5 x i32> %v3, %v8
  %v10 = extractelement <5 x i32> %v2, i32 0
  %v11 = freeze <5 x i32> %v6
  %v12 = shufflevector <5 x i32> %v11, <5 x i32> zeroinitializer, <5 x i32> <i32 2, i32 0, i32 poison, i32 0, i32 0>
  %v13 = shl i32 %v7, %v10
  %v14 = shufflevector <5 x i32> %v12, <5 x i32> poison, <5 x i32> <i32 7, i32 poison, i32 poison, i32 5, i32 0>
  %v15 = shufflevector <5 x i32> %v12, <5 x i32> poison, <5 x i32> <i32 7, i32 1, i32 1, i32 poison, i32 0>
  %v16 = extractelement <5 x i32> %v1, i32 %v10
  %v17 = and i32 %v4, 1
  %v18 = shufflevector <5 x i32> %v14, <5 x i32> %v12, <5 x i32> <i32 1, i32 0, i32 0, i32 0, i32 1>
  %v19 = freeze <5 x i32> %v1
  %v20 = shufflevector <5 x i32> %v14, <5 x i32> %v19, <5 x i32> <i32 8, i32 9, i32 1, i32 7, i32 0>
  %v21 = and i32 %v17, %v10
  %v22 = extractelement <5 x i32> %v20, i32 %v17
  %v23 = shufflevector <5 x i32> %v19, <5 x i32> %v20, <5 x i32> <i32 2, i32 1, i32 0, i32 poison, i32 poison>
  store <5 x i32> %v19, ptr %a5
  %v24 = insertelement <5 x i32> %v19, i32 %v21, i32 %v22
  %v25 = icmp slt i32 %a2, 7
  %v26 = or i32 %v21, %v22
  %v27 = and <5 x i32> %v1, zeroinitializer
  %v28 = extractelement <5 x i32> %v23, i32 %v21
  %v29 = shufflevector <5 x i32> %v1, <5 x i32> %v27, <5 x i32> <i32 poison, i32 poison, i32 0, i32 0, i32 poison>
  %v30 = insertelement <5 x i32> %v29, i32 %v26, i32 4
  store i1 %v25, ptr %a4
  %v31 = shufflevector <5 x i32> %v20, <5 x i32> %v18, <5 x i32> <i32 poison, i32 1, i32 2, i32 0, i32 1>
  %v32 = lshr i32 %v28, 0
  %v33 = extractelement <5 x i32> %v23, i32 %v28
  %v34 = insertelement <5 x i32> %v20, i32 %v28, i32 %v32
  %v35 = freeze <5 x i32> %v27
  %v36 = shufflevector <5 x i32> %v35, <5 x i32> <i32 3, i32 3, i32 0, i32 1, i32 1>, <5 x i32> <i32 poison, i32 0, i32 9, i32 0, i32 0>
  %v37 = shufflevector <5 x i32> %v30, <5 x i32> poison, <5 x i32> <i32 poison, i32 1, i32 poison, i32 0, i32 1>
  %v38 = shufflevector <5 x i32> %v37, <5 x i32> %v31, <5 x i32> <i32 0, i32 0, i32 poison, i32 0, i32 0>
  %v39 = select i1 %v25, i32 %v28, i32 0
  %v40 = freeze i1 %v25
  %v41 = or <5 x i32> %v29, %v38
  %v42 = shufflevector <5 x i32> %v38, <5 x i32> %v34, <5 x i32> <i32 1, i32 poison, i32 5, i32 poison, i32 1>
  %v43 = shl i32 %v28, %v39
  %v44 = add i32 %v43, 2
  %v45 = shufflevector <5 x i32> %v41, <5 x i32> %v42, <5 x i32> <i32 1, i32 poison, i32 9, i32 0, i32 1>
  %v46 = insertelement <5 x i32> %v38, i32 %v39, i32 %v44
  %v47 = extractelement <5 x i32> %v45, i32 %v39
  %v48 = insertelement <5 x i32> %v41, i32 %v47, i32 %v22
  %v49 = freeze i32 %v39
  %v50 = freeze i1 %v25
  %v51 = extractelement <5 x i32> %v45, i32 %v49
  %v52 = freeze i1 %v40
  %v53 = shufflevector <5 x i32> %v42, <5 x i32> poison, <5 x i32> <i32 1, i32 0, i32 0, i32 1, i32 1>
  %v54 = extractelement <5 x i32> %v42, i32 %v47
  %v55 = extractelement <5 x i32> %v53, i32 %v54
  %v56 = ashr <5 x i32> %v42, %v53
  %v57 = extractelement <5 x i32> %v56, i32 %v51
  %v58 = extractelement <5 x i32> %v53, i32 %v33
  %v59 = insertelement <5 x i32> %v56, i32 %v57, i32 0
  store i32 %v54, ptr %a4
  %v60 = and i32 %a3, %v54
  %v61 = shufflevector <5 x i32> %v56, <5 x i32> %v56, <5 x i32> <i32 1, i32 poison, i32 5, i32 poison, i32 1>
  %v62 = insertelement <5 x i32> %v59, i32 %v55, i32 0
  %v63 = icmp eq i32 %v55, -1
  br label %b1
b1:
  %v64 = shufflevector <5 x i32> %v62, <5 x i32> %v56, <5 x i32> <i32 1, i32 1, i32 poison, i32 2, i32 0>
  %v65 = lshr i32 %v58, %v58
  %v66 = extractelement <5 x i32> %v62, i32 %v65
  %v67 = extractelement <5 x i32> %v64, i32 4
  %v68 = freeze i1 %v40
  %v69 = mul <5 x i32> %v59, <i32 7, i32 7, i32 7, i32 7, i32 7>
  %v70 = and i32 %v67, %v67
  %v71 = shufflevector <5 x i32> %v69, <5 x i32> zeroinitializer, <5 x i32> <i32 0, i32 0, i32 1, i32 0, i32 poison>
  %v72 = shufflevector <5 x i32> %v71, <5 x i32> <i32 31, i32 31, i32 31, i32 31, i32 31>, <5 x i32> <i32 4, i32 poison, i32 1, i32 poison, i32 1>
  %v73 = shufflevector <5 x i32> %v72, <5 x i32> %v69, <5 x i32> <i32 0, i32 0, i32 0, i32 poison, i32 poison>
  %v74 = icmp ne i32 %v70, 3
  %v75 = extractelement <5 x i32> %v73, i32 0
  %v76 = extractelement <5 x i32> %v71, i32 %v65
  %v77 = shufflevector <5 x i32> %v71, <5 x i32> %v64, <5 x i32> <i32 0, i32 poison, i32 0, i32 0, i32 1>
  %v78 = ashr <5 x i32> %v72, poison
  %v79 = sub i32 %v67, 0
  %v80 = extractelement <5 x i32> %v78, i32 %v79
  %v81 = extractelement <5 x i32> %v64, i32 %v55
  %v82 = shufflevector <5 x i32> %v78, <5 x i32> %v73, <5 x i32> <i32 0, i32 poison, i32 poison, i32 0, i32 0>
  %v83 = shufflevector <5 x i32> %v77, <5 x i32> poison, <5 x i32> <i32 0, i32 0, i32 0, i32 1, i32 0>
  %v84 = extractelement <5 x i32> %v78, i32 %v80
  %v85 = shufflevector <5 x i32> %v83, <5 x i32> %v83, <5 x i32> <i32 1, i32 1, i32 1, i32 poison, i32 0>
  %v86 = shufflevector <5 x i32> %v72, <5 x i32> %v78, <5 x i32> <i32 poison, i32 1, i32 1, i32 1, i32 2>
  %v87 = shufflevector <5 x i32> %v71, <5 x i32> %v71, <5 x i32> <i32 0, i32 poison, i32 0, i32 2, i32 1>
  %v88 = shufflevector <5 x i32> %v82, <5 x i32> %v87, <5 x i32> <i32 1, i32 6, i32 0, i32 1, i32 1>
  %v89 = shufflevector <5 x i32> %v73, <5 x i32> %v86, <5 x i32> <i32 0, i32 0, i32 0, i32 1, i32 0>
  %v90 = select i1 %v68, i32 %v84, i32 %v76
  %v91 = extractelement <5 x i32> %v89, i32 %v84
  %v92 = shufflevector <5 x i32> %v88, <5 x i32> %v87, <5 x i32> <i32 1, i32 0, i32 poison, i32 0, i32 poison>
  %v93 = shl <5 x i32> %v85, %v92
  %v94 = insertelement <5 x i32> %v89, i32 %v90, i32 %v91
  %v95 = insertelement <5 x i32> %v89, i32 %v90, i32 %v80
  %v96 = ashr i32 %v91, %v91
  %v97 = extractelement <5 x i32> %v95, i32 %v96
  %v98 = shufflevector <5 x i32> %v89, <5 x i32> %v92, <5 x i32> <i32 8, i32 poison, i32 poison, i32 1, i32 poison>
  %v99 = shufflevector <5 x i32> %v94, <5 x i32> %v89, <5 x i32> <i32 poison, i32 2, i32 poison, i32 6, i32 1>
  %v100 = icmp eq <5 x i32> %v92, poison
  %v101 = extractelement <5 x i32> %v93, i32 %v84
  %v102 = extractelement <5 x i32> %v99, i32 %v91
  %v103 = icmp ugt i32 %v96, %v101
  %v104 = freeze i1 %v50
  %v105 = extractelement <5 x i32> %v87, i32 %v84
  %v106 = shufflevector <5 x i32> %v99, <5 x i32> %v99, <5 x i32> <i32 poison, i32 0, i32 1, i32 1, i32 poison>
  %v107 = extractelement <5 x i32> %v99, i32 %v102
  %v108 = shufflevector <5 x i32> %v106, <5 x i32> %v94, <5 x i32> <i32 5, i32 1, i32 2, i32 0, i32 1>
  %v109 = shufflevector <5 x i32> %v108, <5 x i32> %v98, <5 x i32> <i32 1, i32 poison, i32 0, i32 0, i32 1>
  %v110 = insertelement <5 x i32> %v106, i32 %v105, i32 %v96
  %v111 = add nuw i32 %v80, %v107
  %v112 = insertelement <5 x i32> %v109, i32 %v70, i32 %v91
  %v113 = extractelement <5 x i32> %v106, i32 %v111
  %v114 = shufflevector <5 x i32> %v110, <5 x i32> %v112, <5 x i32> <i32 0, i32 poison, i32 9, i32 1, i32 0>
  %v115 = xor i32 %v107, %v111
  %v116 = icmp ult <5 x i32> %v112, <i32 -1, i32 1, i32 2, i32 31, i32 2>
  %v117 = insertelement <5 x i32> %v98, i32 %v113, i32 %v113
  %v118 = insertelement <5 x i32> poison, i32 %v97, i32 %v111
  %v119 = extractelement <5 x i32> %v114, i32 %v115
  %v120 = icmp ugt <5 x i32> %v112, poison
  %v121 = shufflevector <5 x i32> %v114, <5 x i32> %v118, <5 x i32> <i32 8, i32 1, i32 0, i32 0, i32 1>
  %v122 = select i1 %v104, i32 %v119, i32 %v119
  %v123 = insertelement <5 x i32> %v121, i32 %v119, i32 %v119
  %v124 = select i1 %v74, i32 %v122, i32 1
  %v125 = extractelement <5 x i32> %v123, i32 %v111
  %v126 = insertelement <5 x i32> %v118, i32 %v124, i32 %v125
  %v127 = freeze <5 x i1> %v116
  %v128 = select i1 %v103, <5 x i32> %v118, <5 x i32> %v114
  %v129 = shl nuw i32 %v115, 1
  br label %b2
b2:
  %v130 = lshr i32 %v129, %v124
  %v131 = extractelement <5 x i32> %v121, i32 %v115
  %v132 = mul i32 %v115, 1
  %v133 = and i32 %v131, %v84
  %v134 = freeze i1 %v103
  %v135 = extractelement <5 x i32> %v126, i32 0
  %v136 = insertelement <5 x i32> poison, i32 %v135, i32 1
  %v137 = select i1 %v134, i32 %v124, i32 7
  %v138 = extractelement <5 x i32> %v114, i32 %v135
  %v139 = and i32 %v138, %v138
  %v140 = extractelement <5 x i32> %v126, i32 %v135
  %v141 = extractelement <5 x i32> %v126, i32 4
  %v142 = insertelement <5 x i32> <i32 7, i32 7, i32 7, i32 7, i32 7>, i32 %v141, i32 %v137
  %v143 = icmp ne i32 %v137, 7
  %v144 = shufflevector <5 x i32> %v142, <5 x i32> %v142, <5 x i32> <i32 1, i32 0, i32 poison, i32 0, i32 0>
  %v145 = extractelement <5 x i32> %v144, i32 %v141
  %v146 = select i1 %v104, i32 %v145, i32 %v139
  %v147 = shufflevector <5 x i32> %v136, <5 x i32> poison, <5 x i32> <i32 poison, i32 0, i32 poison, i32 poison, i32 poison>
  %v148 = icmp ne <5 x i32> %v147, %v142
  %v149 = icmp ult <5 x i32> %v144, %v147
  %v150 = insertelement <5 x i32> %v136, i32 %v145, i32 %v140
  %v151 = select i1 %v143, i32 %v146, i32 %v146
  %v152 = insertelement <5 x i32> %v118, i32 %v145, i32 4
  %v153 = insertelement <5 x i32> %v147, i32 %v151, i32 %v145
  %v154 = icmp slt <5 x i32> %v153, %v153
  %v155 = freeze i1 %v104
  %v156 = extractelement <5 x i32> %v152, i32 %v135
  %v157 = insertelement <5 x i32> %v153, i32 %v145, i32 0
  %v158 = icmp sgt i32 %v146, 0
  %v159 = extractelement <5 x i32> %v152, i32 %v156
  %v160 = icmp eq i32 %v129, %v156
  %v161 = freeze <5 x i1> %v148
  %v162 = freeze <5 x i32> %v152
  %v163 = freeze i32 %v146
  store <5 x i32> %v153, ptr %a4
  %v164 = extractelement <5 x i32> %v147, i32 0
  %v165 = add nsw i32 %v159, 0
  %v166 = shl nsw i32 %v165, %v151
  %v167 = xor <5 x i32> %v162, poison
  %v168 = shufflevector <5 x i32> %v167, <5 x i32> %v153, <5 x i32> <i32 1, i32 poison, i32 0, i32 6, i32 1>
  %v169 = select <5 x i1> %v161, <5 x i32> %v162, <5 x i32> zeroinitializer
  %v170 = extractelement <5 x i32> %v144, i32 %v164
  %v171 = shl nsw i32 %v166, %v151
  %v172 = mul <5 x i32> %v169, poison
  %v173 = insertelement <5 x i32> %v162, i32 %v159, i32 4
  %v174 = xor <5 x i32> %v169, %v167
  %v175 = freeze i32 %v164
  %v176 = freeze i1 %v155
  %v177 = extractelement <5 x i32> %v174, i32 %v175
  %v178 = select i1 %v176, i32 %v175, i32 %v170
  %v179 = icmp ne i32 %v166, %v178
  %v180 = freeze i1 %v158
  %v181 = icmp eq <5 x i32> %v162, poison
  %v182 = extractelement <5 x i32> %v169, i32 %v171
  %v183 = freeze i1 %v179
  %v184 = sub nsw i32 %v177, 3
  %v185 = shufflevector <5 x i32> %v174, <5 x i32> %v172, <5 x i32> <i32 1, i32 1, i32 0, i32 4, i32 3>
  %v186 = shufflevector <5 x i32> %v185, <5 x i32> zeroinitializer, <5 x i32> <i32 0, i32 poison, i32 4, i32 1, i32 0>
  %v187 = shufflevector <5 x i32> %v174, <5 x i32> %v186, <5 x i32> <i32 2, i32 0, i32 0, i32 9, i32 poison>
  %v188 = shufflevector <5 x i32> %v185, <5 x i32> %v172, <5 x i32> <i32 poison, i32 poison, i32 1, i32 1, i32 1>
  %v189 = freeze i32 %v178
  %v190 = insertelement <5 x i32> %v187, i32 %v178, i32 0
  %v191 = shufflevector <5 x i32> %v186, <5 x i32> %v188, <5 x i32> <i32 5, i32 0, i32 poison, i32 0, i32 1>
  %v192 = icmp eq i32 %v184, %v159
  %v193 = add i32 %v184, %v178
  %v194 = insertelement <5 x i32> %v191, i32 %v193, i32 %v177
  store volatile i32 %v189, ptr %a5
  store volatile i32 %v193, ptr %a5
  store volatile <5 x i32> %v191, ptr %a5
  store volatile <5 x i32> %v194, ptr %a5
  store volatile <5 x i1> %v161, ptr %a5
  store volatile <5 x i1> %v181, ptr %a5
  store volatile i1 %v183, ptr %a5
  store volatile i1 %v192, ptr %a5
  ret void
}


