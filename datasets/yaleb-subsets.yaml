# The crops of cropped-yale that are lit from at most 51 degrees, with the split of the papers on occlusion.
title: Extended Yale Face Database B, lighting subsets 1 to 3
layout: yaleb-subsets
location: extended-yaleb/CroppedYale
classes: 38
samples: 1174
digest: 984555e6d077ff44951bc51a2ce81a94e91c5f5300ee0a1348ea6697cc66a684
arrangement: c42cff068d046e7e97a6527ec1fb94ebd6a1b8cfa9c2e2121111207a10c6625b
terms: Free for research, with acknowledgement.
citation: Georghiades, Belhumeur and Kriegman, 2001; Lee, Ho and Kriegman, 2005.
mirrors:
  - url: https://web.archive.org/web/20220127084451id_/http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/CroppedYale.zip
    sha256: 8bbabf3836d077d60626c9ee3c54c2d2851a8d2c15c8b7e13b9bc162e86ea573
    inside: CroppedYale
  - url: https://github.com/saikaisa/eigenface/archive/9e1d10d53a1e2fa42ed94e39ba9b48569fba20ad.zip
    inside: "*-9e1d10d53a1e2fa42ed94e39ba9b48569fba20ad/CroppedYale"
