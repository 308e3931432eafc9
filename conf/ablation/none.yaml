# @package _global_
ablation: null
