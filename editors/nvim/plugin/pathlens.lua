if vim.g.loaded_pathlens then
  return
end
vim.g.loaded_pathlens = true

vim.filetype.add({ extension = { mini = 'mini' } })

vim.api.nvim_create_user_command('Pathlens', function(call)
  require('pathlens.commands').run(call.fargs, call.smods)
end, {
  nargs = '*',
  desc = 'Paths, tests and baselines of C and Mini functions',
  complete = function(lead, line, cursor)
    return require('pathlens.commands').complete(lead, line:sub(1, cursor))
  end,
})

vim.api.nvim_create_autocmd({ 'LspAttach', 'LspDetach' }, {
  group = vim.api.nvim_create_augroup('pathlens', {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'pathlens' then
      local buffers = require('pathlens.buffers')
      local follow = event.event == 'LspAttach' and buffers.attach or buffers.detach
      follow(event.buf, client)
    end
    -- A client that detaches is still listed during the event.
    vim.schedule(require('pathlens.settings').follow_other_servers)
  end,
})
