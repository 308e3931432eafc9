# @package _global_
control: null
