; CodeGenPrepare never reaches a fixed point in LLVM 15 and 16.
; Made by a random IR generator. Try: reduce inputs/cgp-hang.ll --oracle hang -- llc-16
target triple = "x86_64"

define void @f(i32 %a0, ptr %a1, ptr %a2) {
b0:
  %v1 = load i64, ptr %a1
  %v2 = icmp ugt i64 %v1, %v1
  store i64 %v1, ptr %a1
  %v3 = select i1 %v2, ptr %a2, ptr %a1
  %v4 = getelementptr i8, ptr %a2, i64 0
  %v5 = icmp eq i32 %a0, 7
  %v6 = load i32, ptr %a1
  %v7 = getelementptr i8, ptr %a1, i1 true
  %v8 = getelementptr i1, ptr %a2, i64 3
  %v9 = getelementptr i64, ptr %v8, i1 %v2
  %v10 = load i32, ptr %v4
  %v11 = getelementptr i32, ptr %v8, i64 0
  %v12 = select i1 %v5, ptr %v9, ptr %v9
  %v13 = load i1, ptr %a2
  %v14 = icmp sgt i32 %v10, 0
  %v15 = select i1 %v13, ptr %v7, ptr %v11
  %v16 = getelementptr i8, ptr %a2, i32 %a0
  %v17 = getelementptr i64, ptr %v16, i1 true
  %v18 = getelementptr i32, ptr %v9, i32 %a0
  %v19 = getelementptr i8, ptr %v18, i1 %v14
  %v20 = icmp eq i1 %v2, %v13
  %v21 = alloca i1
  %v22 = getelementptr i64, ptr %v15, i1 false
  %v23 = getelementptr i64, ptr %v21, i64 3
  %v24 = getelementptr i32, ptr %v18, i1 %v2
  %v25 = xor i1 %v20, %v13
  store i1 %v5, ptr %v22
  %v26 = getelementptr i32, ptr %v22, i64 %v1
  %v27 = load i64, ptr %v26
  %v28 = getelementptr i8, ptr %v23, i1 true
  %v29 = select i1 %v20, ptr %v28, ptr %v22
  %v30 = icmp ugt i32 %a0, %v6
  %v31 = getelementptr i32, ptr %v26, i32 0
  %v32 = select i1 %v30, ptr %v26, ptr %v29
  %v33 = getelementptr i8, ptr %v29, i1 false
  %v34 = select i1 %v5, ptr %v26, ptr %v33
  %v35 = load i32, ptr %v34
  %v36 = xor i32 %a0, %v10
  %v37 = select i1 %v2, ptr %v29, ptr %v34
  %v38 = getelementptr i1, ptr %v34, i1 true
  %v39 = icmp eq i64 %v1, -1
  br label %b1
b1:
  %v40 = getelementptr i64, ptr %v38, i1 %v39
  %v41 = alloca i64
  %v42 = icmp eq i1 %v25, false
  store i32 %a0, ptr %v41
  %v43 = icmp slt i32 %a0, %v36
  %v44 = select i1 %v25, ptr %v41, ptr %v41
  %v45 = select i1 %v42, ptr %v41, ptr %v44
  store i1 %v42, ptr %v40
  %v46 = load i1, ptr %v45
  %v47 = select i1 %v39, ptr %v38, ptr %v33
  %v48 = load i1, ptr %v38
  %v49 = getelementptr i1, ptr %v41, i32 %v36
  %v50 = udiv i1 %v46, false
  %v51 = icmp ne i32 %v10, 0
  store i64 %v1, ptr %v45
  store i32 %v36, ptr %v45
  %v52 = load i1, ptr %v44
  %v53 = select i1 %v51, ptr %v45, ptr %v49
  %v54 = alloca i64
  %v55 = load i32, ptr %v47
  %v56 = load i64, ptr %v54
  %v57 = getelementptr i1, ptr %v54, i64 63
  %v58 = select i1 %v52, ptr %v31, ptr %v44
  %v59 = load i64, ptr %v57
  %v60 = select i1 %v52, ptr %v54, ptr %v57
  %v61 = icmp ne i64 %v59, %v1
  %v62 = getelementptr i1, ptr %v58, i1 true
  %v63 = select i1 %v2, ptr %v60, ptr %v58
  %v64 = load i64, ptr %v63
  %v65 = alloca i64
  %v66 = icmp ne i1 %v61, %v48
  store i1 %v61, ptr %v63
  %v67 = select i1 %v50, ptr %v65, ptr %v63
  %v68 = getelementptr i64, ptr %v65, i32 7
  %v69 = icmp eq i32 %a0, %v35
  %v70 = select i1 %v50, ptr %v58, ptr %v68
  %v71 = select i1 %v61, ptr %v70, ptr %v70
  %v72 = getelementptr i64, ptr %v63, i32 %v35
  %v73 = getelementptr i64, ptr %v72, i64 %v64
  %v74 = load i1, ptr %v71
  br i1 %v74, label %b1, label %b2
b2:
  %v75 = load i64, ptr %v73
  %v76 = icmp eq i32 %v36, 0
  %v77 = and i32 %v55, %v36
  %v78 = select i1 %v61, ptr %v70, ptr %v73
  %v79 = select i1 %v69, ptr %v73, ptr %v78
  %v80 = getelementptr i1, ptr %v67, i64 %v75
  %v81 = getelementptr i32, ptr %v67, i1 %v69
  %v82 = urem i64 %v64, 1
  %v83 = load i1, ptr %v78
  %v84 = icmp eq i1 %v69, %v74
  %v85 = getelementptr i64, ptr %v81, i1 %v69
  %v86 = icmp sgt i1 %v83, %v84
  %v87 = getelementptr i1, ptr %v81, i1 true
  %v88 = getelementptr i8, ptr %v81, i1 %v84
  %v89 = select i1 %v84, ptr %v78, ptr %v87
  %v90 = icmp ult i64 %v64, %v64
  %v91 = select i1 %v83, ptr %v68, ptr %v87
  %v92 = select i1 %v90, ptr %v89, ptr %v91
  %v93 = select i1 %v83, ptr %v91, ptr %v92
  %v94 = select i1 %v69, ptr %v89, ptr %v93
  %v95 = getelementptr i8, ptr %v93, i64 %v82
  %v96 = load i32, ptr %v93
  %v97 = getelementptr i64, ptr %v92, i1 %v90
  %v98 = select i1 %v84, ptr %v92, ptr %v94
  %v99 = select i1 %v90, ptr %v97, ptr %v97
  %v100 = select i1 %v74, ptr %v97, ptr %v94
  %v101 = getelementptr i32, ptr %v91, i1 %v84
  %v102 = icmp ne i32 %v55, 1
  %v103 = select i1 %v90, ptr %v99, ptr %v98
  %v104 = load i64, ptr %v100
  %v105 = getelementptr i1, ptr %v99, i1 %v102
  %v106 = select i1 %v90, ptr %v101, ptr %v99
  %v107 = getelementptr i32, ptr %v98, i64 %v82
  %v108 = getelementptr i32, ptr %v101, i64 %v104
  %v109 = ashr i1 %v86, %v50
  store i32 %v35, ptr %v107
  %v110 = getelementptr i8, ptr %v107, i1 %v90
  %v111 = icmp sgt i32 %v35, 1
  %v112 = getelementptr i8, ptr %v110, i1 %v90
  %v113 = load i32, ptr %v94
  br i1 false, label %b2, label %b3
b3:
  %v114 = alloca i64
  %v115 = getelementptr i1, ptr %v110, i1 %v86
  %v116 = getelementptr i1, ptr %v106, i1 %v109
  %v117 = alloca i64
  %v118 = load i32, ptr %v114
  %v119 = mul i64 %v1, 1
  %v120 = load i64, ptr %v117
  %v121 = getelementptr i64, ptr %v117, i64 %v82
  %v122 = alloca i32
  %v123 = select i1 %v102, ptr %v115, ptr %v112
  %v124 = load i64, ptr %v116
  %v125 = getelementptr i32, ptr %v123, i64 %v27
  %v126 = or i32 %v35, %v118
  %v127 = or i64 %v59, 63
  %v128 = select i1 %v90, ptr %v125, ptr %v125
  %v129 = getelementptr i64, ptr %v125, i1 %v74
  %v130 = select i1 %v109, ptr %v129, ptr %v129
  %v131 = getelementptr i8, ptr %v122, i1 %v102
  %v132 = getelementptr i8, ptr %v130, i1 false
  %v133 = select i1 %v83, ptr %v131, ptr %v132
  %v134 = getelementptr i64, ptr %v132, i1 false
  %v135 = select i1 %v111, ptr %v130, ptr %v132
  %v136 = load i64, ptr %v123
  %v137 = load i32, ptr %v130
  %v138 = icmp ult i1 %v90, %v90
  %v139 = select i1 %v90, ptr %v125, ptr %v133
  %v140 = select i1 %v109, ptr %v134, ptr %v139
  %v141 = icmp ne i64 %v136, 2
  %v142 = ashr i1 %v138, false
  %v143 = getelementptr i32, ptr %v134, i1 %v111
  %v144 = load i64, ptr %v143
  store i64 %v120, ptr %v140
  %v145 = getelementptr i32, ptr %v143, i1 %v111
  %v146 = icmp sgt i32 %v113, %v137
  %v147 = select i1 %v86, ptr %v143, ptr %v123
  %v148 = icmp sgt i64 %v82, %v75
  store i64 %v144, ptr %v132
  %v149 = select i1 %v146, ptr %v145, ptr %v143
  %v150 = getelementptr i8, ptr %v132, i32 %v118
  %v151 = getelementptr i8, ptr %v139, i1 true
  br label %b4
b4:
  %v152 = add nuw i1 %v109, %v111
  %v153 = and i64 %v127, %v127
  %v154 = icmp ult i32 %v137, 2
  %v155 = select i1 %v152, ptr %v149, ptr %v143
  store i32 %v126, ptr %v147
  %v156 = getelementptr i1, ptr %v151, i32 3
  %v157 = alloca i32
  %v158 = load i64, ptr %v155
  %v159 = shl i1 %v152, false
  %v160 = getelementptr i1, ptr %v156, i32 1
  %v161 = load i32, ptr %v155
  %v162 = getelementptr i32, ptr %v160, i1 %v148
  %v163 = select i1 %v159, ptr %v160, ptr %v162
  %v164 = getelementptr i8, ptr %v162, i32 2
  %v165 = select i1 %v142, ptr %v162, ptr %v164
  %v166 = getelementptr i32, ptr %v157, i64 1
  %v167 = load i32, ptr %v165
  %v168 = urem i1 %v152, %v154
  %v169 = getelementptr i8, ptr %v155, i64 %v144
  %v170 = getelementptr i8, ptr %v166, i32 %v167
  %v171 = select i1 %v146, ptr %v147, ptr %v169
  %v172 = load i32, ptr %v165
  %v173 = select i1 %v168, ptr %v165, ptr %v169
  %v174 = select i1 %v168, ptr %v162, ptr %v156
  %v175 = icmp slt i64 %v158, 0
  %v176 = ashr i1 %v175, %v148
  %v177 = icmp ne i1 %v175, true
  %v178 = select i1 %v177, ptr %v173, ptr %v171
  %v179 = select i1 %v177, ptr %v178, ptr %v173
  %v180 = select i1 %v177, ptr %v179, ptr %v170
  %v181 = load i32, ptr %v179
  %v182 = sub nsw i1 %v148, %v176
  store i32 %v161, ptr %v171
  %v183 = getelementptr i1, ptr %v180, i32 %v137
  %v184 = alloca i1
  %v185 = getelementptr i32, ptr %v180, i1 %v146
  %v186 = getelementptr i64, ptr %v183, i1 %v177
  %v187 = select i1 %v168, ptr %v185, ptr %v185
  %v188 = icmp slt i64 %v127, 0
  %v189 = select i1 %v188, ptr %v186, ptr %v186
  store volatile i32 %v172, ptr %a2
  store volatile i32 %v181, ptr %a2
  store volatile i64 %v153, ptr %a2
  store volatile i64 %v158, ptr %a2
  store volatile i1 %v182, ptr %a2
  store volatile i1 %v188, ptr %a2
  ret void
}


