# `lplc reproduce --paper rsc`. docs/papers.md explains the keys.
title: RSC, by Yang, Zhang, Yang and Zhang, CVPR 2011
row: rsc
label: RSC

# Minutes are those of one core of an AMD EPYC.
tables:
  - {config: rsc/extended-yaleb, number: 1, megabytes: 60, minutes: {features: 0.2, fits: 2, sweeps: 3}}
  - {config: rsc/ar, number: 2, minutes: {fits: 0.6, sweeps: 1}}
  - {config: rsc/damaged, number: 4, megabytes: 60, minutes: {fits: 0.5, sweeps: 8}}
claims:
  published:
    question: Is the published accuracy of RSC reached?
    note: Each line is one column of the paper's table. The sweeps have all.
