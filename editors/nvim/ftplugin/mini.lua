vim.bo.commentstring = '// %s'
vim.bo.comments = 's1:/*,mb:*,ex:*/,://'
vim.bo.smartindent = true
vim.b.undo_ftplugin = 'setlocal commentstring< comments< smartindent<'
