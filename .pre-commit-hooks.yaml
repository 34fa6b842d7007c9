- id: pathlens
  name: pathlens
  description: Stops a commit that brings a fault into C code
  entry: ci/pre-commit
  language: script
  files: '(?i)\.(c|h|inc|inl|def|mini)$'
  pass_filenames: false
