extends: common.yaml
title: Digits
dataset: {loader: digits}
