# `check` builds these outside the checkout. They are declared here so that the linters know their flags.
foreach name, addon_dep : addon_deps
  executable('package-' + name, 'addons' / name + '.c', dependencies: addon_dep)
endforeach
