# `lplc reproduce --paper` runs these tables with their sweeps, answers the questions, and writes experiments.tex.
title: Anchored dictionary learning
row: ours
label: Anchored DL
tables:
  - config: coil20.yaml
  - config: orl.yaml
  - config: digits.yaml
claims:
  rival:
    question: Is Anchored DL ahead of the best tuned rival?
  ablation:
    question: Which of its terms matter?
